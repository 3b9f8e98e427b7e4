/**
 * The `timeoutMs` of `host.close` and `peer.close`.
 * @module
 */
import { clearTimeout, setTimeout } from 'node:timers';
import { PeerwardError } from '../../../shared/errors.js';
import { checkOptions } from '../../../shared/options.js';
import { CLOSE_RULES } from './option-rules.js';
import type { CloseOptions } from './types.js';

export interface Closable {
  /** Resolves once the work in progress has ended. It may be called again. */
  close(): Promise<void>;
  /** Ends that work at once. */
  abort(): void;
}

export function closeDeadlineError(): PeerwardError {
  return new PeerwardError(
    'ERR_ABORTED',
    'the call was aborted because the timeoutMs given to close() had passed',
  );
}

export async function closeWithin(
  closable: Closable,
  options: CloseOptions | undefined,
  subject: string,
): Promise<void> {
  if (options !== undefined) checkOptions(options, CLOSE_RULES, subject);
  const timeoutMs = options?.timeoutMs;
  const timer = timeoutMs === undefined ? undefined : setTimeout(() => closable.abort(), timeoutMs);
  try {
    await closable.close();
  } finally {
    clearTimeout(timer);
  }
}
