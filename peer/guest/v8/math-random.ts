/**
 * A run's `Math.random` in a V8 context. It is xorshift64*, as in QuickJS, so a seed gives the same numbers in both.
 * @module
 */

const { imul } = Math;
const parseHex = parseInt;
const { apply } = Reflect;
const slice = Reflect.get(String.prototype, 'slice');

/** The two halves of the generator's multiplier. */
const FACTOR_HIGH = 0x2545f491;
const FACTOR_LOW = 0x4f6cdd1d;

/** Reads four bytes, of which the lowest comes first. */
function wordAt(hex: string, start: number): number {
  let word = 0;
  for (let at = start + 6; at >= start; at -= 2)
    word = (word << 8) | parseHex(apply(slice, hex, [at, at + 2]), 16);
  return word;
}

/** The upper 32 bits of the product of `word`, taken as unsigned, and `FACTOR_LOW`. */
function carryOf(word: number): number {
  const lower = (word & 0xffff) * FACTOR_LOW;
  const upper = (word >>> 16) * FACTOR_LOW;
  return ((upper + ((lower / 0x10000) >>> 0)) / 0x10000) >>> 0;
}

/** `state` is eight bytes in hex. */
export function createRandom(state: string): () => number {
  // A state of zero would stay zero.
  let low = wordAt(state, 0) | 1;
  let high = wordAt(state, 8);
  return () => {
    low ^= (low >>> 12) | (high << 20);
    high ^= high >>> 12;
    high ^= (high << 25) | (low >>> 7);
    low ^= low << 25;
    low ^= (low >>> 27) | (high << 5);
    high ^= high >>> 27;
    const upper = (carryOf(low) + imul(low, FACTOR_HIGH) + imul(high, FACTOR_LOW)) >>> 0;
    return (upper * 2 ** 20 + (imul(low, FACTOR_LOW) >>> 12)) / 2 ** 52;
  };
}
