import { contract } from 'peerward/peer';

export const discount = contract({
  description: 'Takes a coupon off a price, never below zero',
  requires: ({ cents, coupon }) =>
    Number.isSafeInteger(cents) && Number.isSafeInteger(coupon) && cents >= 0 && coupon >= 0,
  run: ({ cents, coupon }: { cents: number; coupon: number }) => (coupon > cents ? 0 : cents - coupon),
  ensures: ({ cents }, result) => result >= 0 && result <= cents,
});

export const convert = contract({
  description: "Converts a price at the host's rate",
  grants: ['rate'],
  run: async (
    { cents, currency }: { cents: number; currency: string },
    host: { rate(currency: string): Promise<number> },
  ) => Math.round(cents * (await host.rate(currency))),
  ensures: (_order, result) => Number.isSafeInteger(result),
});
