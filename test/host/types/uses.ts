// Compiled by types.test.ts, and never run.
import { createHost } from 'peerward';
import { expectTypeOf } from 'vitest';

type Module = typeof import('./typed-peer.js');

const host = createHost<{ tenant: string }>({ admit: ({ context }) => context.tenant === 'a' });
const crm = { find: () => 'name' };

const peer = await host.load<Module>('', {
  grants: {
    rate(currency, { context, signal }) {
      expectTypeOf(currency).toEqualTypeOf<string>();
      expectTypeOf(context).toEqualTypeOf<{ tenant: string }>();
      expectTypeOf(signal).toEqualTypeOf<AbortSignal>();
      return 1;
    },
    crm: {
      async find(query) {
        expectTypeOf(query).toEqualTypeOf<{ id: number; since: string }>();
        return 'name';
      },
    },
  },
});

const { value } = await peer.call('quote', { cents: 1, currency: 'EUR' }, { context: { tenant: 'a' } });
expectTypeOf(value).toEqualTypeOf<{ total: number; at: string; raw: Uint8Array }>();
expectTypeOf((await peer.call('ping')).value).toEqualTypeOf<readonly ['pong', 1]>();

// @ts-expect-error a wrong operation name
await peer.call('qoute', { cents: 1, currency: 'EUR' });
// @ts-expect-error an export that is no function
await peer.call('notAnOperation');
// @ts-expect-error a wrong input
await peer.call('quote', { cents: '1', currency: 'EUR' });
// @ts-expect-error a missing input
await peer.call('find');
// @ts-expect-error a wrong context
await peer.call('ping', undefined, { context: 7 });
// @ts-expect-error no grants
await host.load<Module>('');
// @ts-expect-error a missing grant
await host.load<Module>('', { grants: { crm } });
// @ts-expect-error a grant with a wrong result
await host.load<Module>('', { grants: { crm, rate: () => 'one' } });
// @ts-expect-error a grant with a wrong input
await host.load<Module>('', { grants: { crm, rate: (currency: number) => currency } });
// @ts-expect-error a grant that the peer does not ask for
await host.load<Module>('', { grants: { crm, rate: () => 1, extra: () => 1 } });

const withDefault = await host.load<{ default: { double(input: number): number } }>('');
expectTypeOf((await withDefault.call('double', 2)).value).toEqualTypeOf<number>();
const defaultFunction = await host.load<{ default: (input: string) => Promise<boolean> }>('');
expectTypeOf((await defaultFunction.call('default', '')).value).toEqualTypeOf<boolean>();

await using untyped = await host.load('', { grants: { any: (input: number) => input, crm } });
expectTypeOf((await untyped.call('anything', { at: 'all' })).value).toBeUnknown();
await untyped.call('nothing');
