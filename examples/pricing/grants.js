// All that the plugin may call. This runs in the application, so a real one could ask a database.
const SAMPLE_RATES = new Map([
  ['USD', '1'],
  ['EUR', '0.92'],
  ['GBP', '0.79'],
]);

export function rate(currency) {
  if (!SAMPLE_RATES.has(currency)) throw new Error(`there is no rate for ${currency}`);
  return SAMPLE_RATES.get(currency);
}
