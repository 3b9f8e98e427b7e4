/**
 * Watches abort signals with one listener each, however many calls share a signal: Node warns of a leak
 * past ten, and removing one of many takes time.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';

export interface Abortable {
  fail(error: PeerwardError): void;
}

const watched = new WeakMap<AbortSignal, { targets: Set<Abortable>; listener: () => void }>();

export function abortError(signal: AbortSignal): PeerwardError {
  return new PeerwardError('ERR_ABORTED', 'the call was aborted by its signal', { cause: signal.reason });
}

export function watchSignal(signal: AbortSignal, target: Abortable): void {
  let watch = watched.get(signal);
  if (!watch) {
    const targets = new Set<Abortable>();
    watch = { targets, listener: () => targets.forEach((each) => each.fail(abortError(signal))) };
    watched.set(signal, watch);
    signal.addEventListener('abort', watch.listener);
  }
  watch.targets.add(target);
}

export function unwatchSignal(signal: AbortSignal, target: Abortable): void {
  const watch = watched.get(signal);
  if (!watch?.targets.delete(target) || watch.targets.size > 0) return;
  signal.removeEventListener('abort', watch.listener);
  watched.delete(signal);
}

/** Settles as `work` does, or at once when the signal fires. */
export function unlessAborted<Result>(
  work: Promise<Result>,
  signal: AbortSignal | undefined,
): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const target = { fail: reject };
    if (signal.aborted) reject(abortError(signal));
    else watchSignal(signal, target);
    work.then(resolve, reject).finally(() => unwatchSignal(signal, target));
  });
}
