const RATES = new Map([
  ['USD', 1],
  ['EUR', 0.92],
]);

export function rate(currency) {
  if (!RATES.has(currency)) throw new Error(`there is no rate for ${currency}`);
  return RATES.get(currency);
}

export function audit(event) {
  console.error('audit:', JSON.stringify(event));
}
