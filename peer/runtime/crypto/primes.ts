/**
 * The Baillie-PSW test for primes, which no known composite number passes. OpenSSL's own test draws real random
 * bytes, and takes several times as long as a bridged call may.
 * @module
 */

/** A square has no Lucas parameter. For any other number, each try finds one about half the time. */
const MAX_LUCAS_PARAMETER = 200n;

/** `value` as `odd * 2 ** twos`, with the binary digits of `odd`. */
function splitTwos(value: bigint): { digits: string; twos: number } {
  const all = value.toString(2);
  const digits = all.slice(0, all.lastIndexOf('1') + 1);
  return { digits, twos: all.length - digits.length };
}

function isStrongProbablePrimeToBase2(candidate: bigint): boolean {
  const { digits, twos } = splitTwos(candidate - 1n);
  let power = 1n;
  for (const digit of digits) power = ((power * power) << BigInt(digit)) % candidate;
  if (power === 1n) return true;
  for (let step = 0; step < twos; step++) {
    if (power === candidate - 1n) return true;
    power = (power * power) % candidate;
  }
  return false;
}

/** The Jacobi symbol of `top` over the odd number `bottom`. */
function jacobi(top: bigint, bottom: bigint): number {
  if (top === 0n) return bottom === 1n ? 1 : 0;
  if (top % 2n === 0n) return (bottom % 8n === 3n || bottom % 8n === 5n ? -1 : 1) * jacobi(top / 2n, bottom);
  return (top % 4n === 3n && bottom % 4n === 3n ? -1 : 1) * jacobi(bottom % top, top);
}

/** The extra strong test, on the Lucas sequence V with Q = 1 and the first suitable P. */
function isLucasProbablePrime(candidate: bigint): boolean {
  let p = 3n;
  while (jacobi(p * p - 4n, candidate) !== -1) if (++p > MAX_LUCAS_PARAMETER) return false;
  const doubled = (term: bigint): bigint => (term * term + candidate - 2n) % candidate;
  const { digits, twos } = splitTwos(candidate + 1n);
  let [term, next] = [2n, p];
  for (const digit of digits) {
    const between = (term * next + candidate - p) % candidate;
    [term, next] = digit === '1' ? [between, doubled(next)] : [doubled(term), between];
  }
  // The second condition says that the companion sequence U is at zero.
  if ((term === 2n || term === candidate - 2n) && (p * term - 2n * next) % candidate === 0n) return true;
  for (let step = 1; step < twos; step++) {
    if (term === 0n) return true;
    term = doubled(term);
  }
  return false;
}

/** For numbers of at least 16 bits. */
export function isPrime(candidate: bigint): boolean {
  return candidate % 2n === 1n && isStrongProbablePrimeToBase2(candidate) && isLucasProbablePrime(candidate);
}
