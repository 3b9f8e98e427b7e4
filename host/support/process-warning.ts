import { messageOf } from '../../shared/errors.js';

/** Tells the application of trouble that fails no call. Users filter by the warning's name. */
export function emitWarning(message: string): void {
  process.emitWarning(message, 'PeerwardWarning');
}

/** Calls one of the application's listeners. It is not awaited, and its failure becomes a warning. */
export function callHook<Value>(name: string, hook: (value: Value) => unknown, value: Value): void {
  const warn = (thrown: unknown): void => emitWarning(`${name} threw: ${messageOf(thrown)}`);
  try {
    const outcome = hook(value);
    if (outcome instanceof Promise) outcome.catch(warn);
  } catch (thrown) {
    warn(thrown);
  }
}
