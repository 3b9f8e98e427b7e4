/**
 * What is known of one timer.
 * @module
 */

/**
 * A `sleep` is a timeout that is known to resolve a promise. An `unref` timer is one that the peer's other globals
 * set, like that of `AbortSignal.timeout`, and never keeps its call alive.
 */
export type TimerKind = 'timeout' | 'sleep' | 'interval' | 'immediate' | 'unref';

export type Callback = (...inputs: unknown[]) => void;

export interface Timer {
  readonly id: number;
  readonly kind: TimerKind;
  readonly delayMs: number;
  /** The peer's own function. `fire` calls it with its arguments. */
  readonly callback: Callback;
  readonly fire: () => void;
  hasRef: boolean;
  isCleared: boolean;
}
