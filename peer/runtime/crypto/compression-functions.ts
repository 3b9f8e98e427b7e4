/**
 * The block functions of MD5 (RFC 1321), SHA-1 and SHA-2 (FIPS 180-4), for inputs too long for one bridged call.
 * Neither OpenSSL's hashes nor those of @noble/hashes can give out their state, which a peer has to carry.
 * @module
 */

export interface CompressionFunction {
  blockBytes: number;
  isLittleEndian: boolean;
  initialState: () => Int32Array;
  /** Mixes whole blocks into `state`. */
  compress: (state: Int32Array, blocks: DataView) => void;
}

type Words = [number, number, number, number, number, number, number, number];

interface Constants {
  sines: Int32Array;
  /** Of the first 16 primes, each as a high and a low word. */
  squareRoots: Int32Array;
  /** Of the first 80 primes, in the same form. */
  cubeRoots: Int32Array;
}

/** The first 64 bits after the point of each prime's root. */
function rootFractions(primes: number[], degree: bigint): Int32Array {
  const words = primes.flatMap((prime) => {
    const scaled = BigInt(prime) << (64n * degree);
    let root = 0n;
    for (let bit = 1n << 67n; bit > 0n; bit >>= 1n) if ((root | bit) ** degree <= scaled) root |= bit;
    return [root >> 32n, root].map((word) => Number(BigInt.asIntN(32, word)));
  });
  return Int32Array.from(words);
}

let computed: Constants | undefined;

function constants(): Constants {
  if (computed) return computed;
  const primes: number[] = [];
  for (let next = 2; primes.length < 80; next++) if (primes.every((prime) => next % prime)) primes.push(next);
  return (computed = {
    sines: Int32Array.from({ length: 64 }, (_, index) => Math.abs(Math.sin(index + 1)) * 2 ** 32),
    squareRoots: rootFractions(primes.slice(0, 16), 2n),
    cubeRoots: rootFractions(primes, 3n),
  });
}

function at(words: Int32Array, index: number): number {
  return words[index] as number;
}

function rotateRight(word: number, bits: number): number {
  return (word >>> bits) | (word << (32 - bits));
}

function addTo(state: Int32Array, ...words: number[]): void {
  for (let index = 0; index < words.length; index++)
    state[index] = at(state, index) + (words[index] as number);
}

const MD5_SHIFTS = Int32Array.of(7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21);

function compressMd5(state: Int32Array, blocks: DataView): void {
  const { sines } = constants();
  for (let start = 0; start < blocks.byteLength; start += 64) {
    let [a, b, c, d] = state as unknown as Words;
    for (let step = 0; step < 64; step++) {
      const round = step >> 4;
      let mixed, word;
      if (round === 0) [mixed, word] = [(b & c) | (~b & d), step];
      else if (round === 1) [mixed, word] = [(b & d) | (c & ~d), 5 * step + 1];
      else if (round === 2) [mixed, word] = [b ^ c ^ d, 3 * step + 5];
      else [mixed, word] = [c ^ (b | ~d), 7 * step];
      const sum = (a + mixed + at(sines, step) + blocks.getInt32(start + (word & 15) * 4, true)) | 0;
      a = d;
      d = c;
      c = b;
      b = (b + rotateRight(sum, 32 - at(MD5_SHIFTS, round * 4 + (step & 3)))) | 0;
    }
    addTo(state, a, b, c, d);
  }
}

function compressSha1(state: Int32Array, blocks: DataView): void {
  const w = new Int32Array(80);
  for (let start = 0; start < blocks.byteLength; start += 64) {
    let [a, b, c, d, e] = state as unknown as Words;
    for (let t = 0; t < 80; t++) {
      if (t < 16) w[t] = blocks.getInt32(start + t * 4);
      else w[t] = rotateRight(at(w, t - 3) ^ at(w, t - 8) ^ at(w, t - 14) ^ at(w, t - 16), 31);
      let mixed;
      if (t < 20) mixed = ((b & c) ^ (~b & d)) + 0x5a827999;
      else if (t < 40) mixed = (b ^ c ^ d) + 0x6ed9eba1;
      else if (t < 60) mixed = ((b & c) ^ (b & d) ^ (c & d)) + (0x8f1bbcdc | 0);
      else mixed = (b ^ c ^ d) + (0xca62c1d6 | 0);
      const sum = (rotateRight(a, 27) + (mixed | 0) + e + at(w, t)) | 0;
      e = d;
      d = c;
      c = rotateRight(b, 2);
      b = a;
      a = sum;
    }
    addTo(state, a, b, c, d, e);
  }
}

function compressSha256(state: Int32Array, blocks: DataView): void {
  const { cubeRoots } = constants();
  const w = new Int32Array(64);
  for (let start = 0; start < blocks.byteLength; start += 64) {
    let [a, b, c, d, e, f, g, h] = state as unknown as Words;
    for (let t = 0; t < 16; t++) w[t] = blocks.getInt32(start + t * 4);
    for (let t = 16; t < 64; t++) {
      const early = at(w, t - 15);
      const late = at(w, t - 2);
      const sigma0 = rotateRight(early, 7) ^ rotateRight(early, 18) ^ (early >>> 3);
      const sigma1 = rotateRight(late, 17) ^ rotateRight(late, 19) ^ (late >>> 10);
      w[t] = at(w, t - 16) + sigma0 + at(w, t - 7) + sigma1;
    }
    for (let t = 0; t < 64; t++) {
      const sum0 = rotateRight(a, 2) ^ rotateRight(a, 13) ^ rotateRight(a, 22);
      const sum1 = rotateRight(e, 6) ^ rotateRight(e, 11) ^ rotateRight(e, 25);
      const first = (h + sum1 + ((e & f) ^ (~e & g)) + at(cubeRoots, 2 * t) + at(w, t)) | 0;
      const second = (sum0 + ((a & b) ^ (a & c) ^ (b & c))) | 0;
      h = g;
      g = f;
      f = e;
      e = (d + first) | 0;
      d = c;
      c = b;
      b = a;
      a = (first + second) | 0;
    }
    addTo(state, a, b, c, d, e, f, g, h);
  }
}

/** One half of a 64-bit word that is rotated right by under 32 bits. For 32 bits more, swap the halves. */
function rotateHalf(half: number, other: number, bits: number): number {
  return (half >>> bits) | (other << (32 - bits));
}

function sum0(half: number, other: number): number {
  return rotateHalf(half, other, 28) ^ rotateHalf(other, half, 2) ^ rotateHalf(other, half, 7);
}

function sum1(half: number, other: number): number {
  return rotateHalf(half, other, 14) ^ rotateHalf(half, other, 18) ^ rotateHalf(other, half, 9);
}

/** Stores a 64-bit sum. `low` is the sum of the unsigned low halves, and so may carry. */
function store(words: Int32Array, index: number, high: number, low: number): void {
  words[index] = high + ((low / 2 ** 32) | 0);
  words[index + 1] = low;
}

function lowAt(words: Int32Array, index: number): number {
  return at(words, index + 1) >>> 0;
}

function extendSha512Schedule(w: Int32Array): void {
  for (let t = 32; t < 160; t += 2) {
    const earlyHigh = at(w, t - 30);
    const earlyLow = at(w, t - 29);
    const lateHigh = at(w, t - 4);
    const lateLow = at(w, t - 3);
    const high0 = rotateHalf(earlyHigh, earlyLow, 1) ^ rotateHalf(earlyHigh, earlyLow, 8) ^ (earlyHigh >>> 7);
    const low0 =
      rotateHalf(earlyLow, earlyHigh, 1) ^
      rotateHalf(earlyLow, earlyHigh, 8) ^
      rotateHalf(earlyLow, earlyHigh, 7);
    const high1 = rotateHalf(lateHigh, lateLow, 19) ^ rotateHalf(lateLow, lateHigh, 29) ^ (lateHigh >>> 6);
    const low1 =
      rotateHalf(lateLow, lateHigh, 19) ^
      rotateHalf(lateHigh, lateLow, 29) ^
      rotateHalf(lateLow, lateHigh, 6);
    const low = (low0 >>> 0) + (low1 >>> 0) + lowAt(w, t - 14) + lowAt(w, t - 32);
    store(w, t, high0 + high1 + at(w, t - 14) + at(w, t - 32), low);
  }
}

function compressSha512(state: Int32Array, blocks: DataView): void {
  const { cubeRoots } = constants();
  const w = new Int32Array(160);
  // The eight variables are a window on this array. Each round moves it down by one, in place of shifting them.
  const v = new Int32Array(176);
  for (let start = 0; start < blocks.byteLength; start += 128) {
    for (let t = 0; t < 32; t++) w[t] = blocks.getInt32(start + t * 4);
    extendSha512Schedule(w);
    v.set(state, 160);
    for (let t = 0; t < 160; t += 2) {
      const a = 160 - t;
      const e = a + 8;
      const aHigh = at(v, a);
      const aLow = at(v, a + 1);
      const eHigh = at(v, e);
      const eLow = at(v, e + 1);
      const choiceHigh = (eHigh & at(v, e + 2)) ^ (~eHigh & at(v, e + 4));
      const choiceLow = ((eLow & at(v, e + 3)) ^ (~eLow & at(v, e + 5))) >>> 0;
      const majorityHigh = (aHigh & at(v, a + 2)) | (at(v, a + 4) & (aHigh | at(v, a + 2)));
      const majorityLow = ((aLow & at(v, a + 3)) | (at(v, a + 5) & (aLow | at(v, a + 3)))) >>> 0;
      const high = (at(v, e + 6) + sum1(eHigh, eLow) + choiceHigh + at(cubeRoots, t) + at(w, t)) | 0;
      const low = lowAt(v, e + 6) + (sum1(eLow, eHigh) >>> 0) + choiceLow + lowAt(cubeRoots, t) + lowAt(w, t);
      store(v, e - 2, high + at(v, e - 2), low + lowAt(v, e - 2));
      store(v, a - 2, high + sum0(aHigh, aLow) + majorityHigh, low + (sum0(aLow, aHigh) >>> 0) + majorityLow);
    }
    for (let t = 0; t < 16; t += 2) store(state, t, at(state, t) + at(v, t), lowAt(state, t) + lowAt(v, t));
  }
}

const SHA1_START = [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0];

/** The hashes of SHA-2 start from some of the words of the square roots. */
function sha2(blockBytes: number, isChosen: (index: number) => boolean): CompressionFunction {
  return {
    blockBytes,
    isLittleEndian: false,
    initialState: () => constants().squareRoots.filter((_, index) => isChosen(index)),
    compress: blockBytes === 64 ? compressSha256 : compressSha512,
  };
}

export const COMPRESSION_FUNCTIONS: ReadonlyMap<string, CompressionFunction> = new Map(
  Object.entries({
    md5: {
      blockBytes: 64,
      isLittleEndian: true,
      initialState: () => Int32Array.from(SHA1_START.slice(0, 4)),
      compress: compressMd5,
    },
    sha1: {
      blockBytes: 64,
      isLittleEndian: false,
      initialState: () => Int32Array.from(SHA1_START),
      compress: compressSha1,
    },
    sha224: sha2(64, (index) => index >= 16 && index % 2 === 1),
    sha256: sha2(64, (index) => index < 16 && index % 2 === 0),
    sha384: sha2(128, (index) => index >= 16),
    sha512: sha2(128, (index) => index < 16),
  }),
);
