import { contract } from 'peerward/peer';
import { expectTypeOf } from 'vitest';
import * as z from 'zod';

const discount = contract({
  description: 'Takes a coupon off a price, never below zero',
  requires: ({ cents, coupon }) =>
    Number.isSafeInteger(cents) && Number.isSafeInteger(coupon) && cents >= 0 && coupon >= 0,
  run: ({ cents, coupon }: { cents: number; coupon: number }) => (coupon > cents ? 0 : cents - coupon),
  ensures: ({ cents }, result) => result >= 0 && result <= cents,
});
expectTypeOf(discount).toEqualTypeOf<(input: { cents: number; coupon: number }) => number>();

const both = contract({
  grants: ['rate'],
  input: z.object({ cents: z.int().default(0) }),
  output: z.number().transform(String),
  requires: ({ cents }) => cents >= 0,
  run: async ({ cents }, host: { rate(): Promise<number> }) => cents * (await host.rate()),
  ensures: ({ cents }, text) => text.length > cents,
});
expectTypeOf(both).returns.toEqualTypeOf<Promise<string>>();
expectTypeOf(both).parameter(0).toEqualTypeOf<{ cents?: number | undefined }>();

const inputOnly = contract({
  input: z.int(),
  run: async (cents) => ({ cents }),
  ensures: (cents, result) => result.cents === cents,
});
expectTypeOf(inputOnly).returns.toEqualTypeOf<Promise<{ cents: number }>>();

const outputOnly = contract({
  output: z.object({ kind: z.enum(['even', 'odd']) }),
  run: (count: number) => ({ kind: count % 2 === 0 ? 'even' : 'odd' }),
  ensures: (count, { kind }) => count > 0 || kind === 'even',
});
expectTypeOf(outputOnly).toEqualTypeOf<(count: number) => { kind: 'even' | 'odd' }>();

const listing = z.object({ kind: z.literal('list'), items: z.array(z.int()) });
contract({ input: z.int(), output: listing, run: async (count) => ({ kind: 'list', items: [count] }) });

// @ts-expect-error The list holds numbers.
contract({ output: listing, run: () => ({ kind: 'list', items: ['one'] }) });
// @ts-expect-error The output schema takes no string.
contract({ output: z.int(), run: () => 'one' });
// @ts-expect-error A clause answers at once.
contract({ run: (cents: number) => cents, requires: async () => true });
// @ts-expect-error The input has no such field.
contract({ run: ({ cents }: { cents: number }) => cents, requires: ({ euros }) => euros > 0 });
