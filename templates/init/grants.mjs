// Each export of this file is a grant: a function that the peer may call.
// This code runs outside the sandbox, so validate the arguments that the peer passes.
const RATES = new Map([
  ['EUR', 0.9],
  ['GBP', 0.8],
]);

export function rate(currency) {
  if (!RATES.has(currency)) throw new RangeError('the currency must be EUR or GBP');
  return RATES.get(currency);
}
