/**
 * The only way from a V8 context to the process around it. No other code in the context holds one of the process's
 * functions, and nothing that they throw gets past this file.
 * @module
 */
import { bare, keysOf } from '../intrinsics.js';
import type { V8Handover, V8Natives } from './handover.js';

/** The parameter of the function that the build wraps around the harness. */
declare const handover: V8Handover;

type Native = (first: unknown, second: unknown, third: unknown) => unknown;

const NativeRangeError = RangeError;

function guard(native: Native): Native {
  return (first, second, third) => {
    try {
      return native(first, second, third);
    } catch {
      // A native throws only when the stack runs out inside it, and that error belongs to the process's realm.
      throw new NativeRangeError('Maximum call stack size exceeded');
    }
  };
}

const given = handover.natives as unknown as Record<string, Native>;
const guarded = bare<Record<string, Native>>({});
for (const name of keysOf(given)) guarded[name] = guard(given[name] as Native);

export const natives = guarded as unknown as V8Natives;

export function handOver(entries: V8Handover['entries']): void {
  handover.entries = entries;
}
