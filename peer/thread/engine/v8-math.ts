/**
 * Has the engine use V8's `Math` functions. Those of its own C library often differ in the last digit.
 * @module
 */
import { POW_SLOT } from './binary.js';
import type { Value } from './exports.js';
import { ValueType, type Replacement } from './function-table.js';
import type { GuestValues } from './guest-values.js';
import type { Heap } from './heap.js';

const TRIGONOMETRIC = ['sin', 'cos', 'tan', 'asin', 'acos', 'atan', 'atan2'] as const;
const HYPERBOLIC = ['sinh', 'cosh', 'tanh', 'asinh', 'acosh', 'atanh'] as const;
const EXPONENTIAL = ['exp', 'expm1', 'log', 'log1p', 'log2', 'log10', 'cbrt'] as const;

/** Where a built-in function's object holds the table slot of its C function, in bytes. */
const SLOT_OFFSET = 28;

function replacement(slot: number, compute: (...inputs: number[]) => number): Replacement {
  return { slot, inputs: Array<number>(compute.length).fill(ValueType.f64), output: ValueType.f64, compute };
}

export function mathReplacements(values: GuestValues, heap: Heap, math: Value): Replacement[] {
  const named = [...TRIGONOMETRIC, ...HYPERBOLIC, ...EXPONENTIAL].map((name) => {
    const box = values.get(math, name);
    const object = heap.bytes.readUInt32LE(box);
    return replacement(heap.bytes.readUInt32LE(object + SLOT_OFFSET), Reflect.get(Math, name));
  });
  return [...named, replacement(POW_SLOT, (base, exponent) => base ** exponent)];
}
