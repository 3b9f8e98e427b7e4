import { convert, discount } from './pricing.js';

export function test_takes_the_coupon_off() {
  return discount({ cents: 1250, coupon: 250 }) === 1000;
}

export function test_stops_at_zero() {
  return discount({ cents: 100, coupon: 250 }) === 0;
}

export async function test_converts_at_the_given_rate() {
  const cents = await convert({ cents: 1250, currency: 'EUR' }, { rate: async () => 1.08 });
  if (cents !== 1350) throw new Error(`expected 1350, got ${cents}`);
}
