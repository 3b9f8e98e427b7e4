import { contract } from 'peerward/peer';
import * as z from 'zod';

export const discount = contract({
  input: z.object({ cents: z.int(), coupon: z.int() }),
  output: z.int(),
  requires: ({ cents, coupon }) =>
    Number.isSafeInteger(cents) && Number.isSafeInteger(coupon) && cents >= 0 && coupon >= 0,
  run: ({ cents, coupon }) => (coupon > cents ? 0 : cents - coupon),
  ensures: ({ cents }, result) => result >= 0 && result <= cents,
});
