import { discount } from './pricing.js';

export const test_takes_the_coupon_off = () => discount({ cents: 1250, coupon: 250 }) === 1000;
export const test_stops_at_zero = () => discount({ cents: 100, coupon: 250 }) === 0;
