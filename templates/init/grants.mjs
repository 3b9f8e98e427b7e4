// Your own code, which runs outside the sandbox. Each export is a grant. Check what a peer passes to it.
const RATES = new Map([
  ['EUR', 0.9],
  ['GBP', 0.8],
]);

export function rate(currency) {
  if (!RATES.has(currency)) throw new RangeError('the currency must be EUR or GBP');
  return RATES.get(currency);
}
