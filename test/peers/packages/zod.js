import { z } from 'zod';

const Account = z.object({
  email: z.email(),
  site: z.url(),
  since: z.iso.datetime(),
  seats: z.coerce.number().int().min(1).default(1),
  plan: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('free') }),
    z.object({ kind: z.literal('paid'), token: z.base64() }),
  ]),
});

const GOOD = {
  email: 'billing@example.com',
  site: 'https://bücher.example/shop?a=1',
  since: '2024-02-29T12:00:00Z',
  plan: { kind: 'paid', token: 'YWJj' },
};
const BAD = { email: 'x', site: 'no url', since: 'today', seats: '0', plan: { kind: 'paid', token: '*' } };

export const answer = () => [
  Account.parse(GOOD),
  Account.safeParse(BAD).error.issues,
  z.toJSONSchema(Account),
];

const early = answer();

export const atTopLevel = () => early;
