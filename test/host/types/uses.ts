// Compiled by types.test.ts, and never run.
import { buildPeer, createHost } from 'peerward';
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

await host.load(await buildPeer(''));

const intelligence = await host.load('peerward:intelligence', { limits: { timeoutMs: 1 } });
const selected = await intelligence.call('select_context', { query: '', budget_tokens: 1, documents: [] });
expectTypeOf(selected.value.passages[0].text).toEqualTypeOf<string>();
// @ts-expect-error a missing field
await intelligence.call('select_context', { query: '' });

type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
interface Tree {
  name: string;
  children?: Tree[];
}
type Shape = { kind: 'dot' } | { kind: 'line'; length: number };
declare const given: { json: Json; tree: Tree; shape: Shape; unknown: unknown; kind: 'a' | 'b' };

const takes = await host.load<{
  text(input: { since: string; until?: string | null }): void;
  either(input: Date | string): void;
  json(input: Json): Json;
  tree(input: Tree): void;
  shape(input: Shape): void;
  tagged(input: { kind: 'a' } | { kind: 'b' }): void;
  record(input: Record<string, string[]>): void;
  pair(input: [string, number?]): void;
  bytes(input: Uint8Array): void;
  buffer(input: Buffer): void;
  map(input: Map<string, number>): void;
  unknown(input: unknown): void;
  any(input: ReturnType<typeof JSON.parse>): void;
  optional(input?: number): void;
}>('');
await takes.call('text', { since: new Date() });
await takes.call('text', { since: '', until: null });
await takes.call('either', new Date());
await takes.call('json', given.json);
await takes.call('json', { at: [new Date(), { deep: null }] });
await takes.call('tree', given.tree);
await takes.call('shape', given.shape);
await takes.call('tagged', { kind: given.kind });
await takes.call('record', { days: [new Date(), ''] as const });
await takes.call('pair', [new Date()]);
await takes.call('bytes', Buffer.from(''));
await takes.call('unknown', given.unknown);
await takes.call('any', given.unknown);
await takes.call('optional');
// @ts-expect-error a Date is no number
await takes.call('optional', new Date());
// @ts-expect-error a field of another member
await takes.call('shape', { kind: 'line' });
// @ts-expect-error an unknown field
await takes.call('text', { since: '', untill: '' });
// @ts-expect-error a Uint8Array arrives
await takes.call('buffer', Buffer.from(''));
// @ts-expect-error a Map cannot cross
await takes.call('map', new Map());

type Asks<Grants> = { run(input: undefined, host: Grants): void };
await host.load<Asks<{ now(): Promise<string> }>>('', { grants: { now: () => new Date() } });
await host.load<Asks<{ now(): Promise<{ at: string }> }>>('', {
  grants: { now: async () => ({ at: new Date() }) },
});
await host.load<Asks<{ get(): Promise<Json> }>>('', { grants: { get: async () => given.json } });
await host.load<Asks<{ log(text: string): void }>>('', { grants: { log: (text) => text.length } });
await host.load<Asks<{ rate(): number | Promise<number> }>>('', { grants: { rate: () => 1 } });
await host.load<Asks<{ rate?(): Promise<number> }>>('');

const contracts = await host.load<typeof import('../../peers/contracts.js')>('', {
  grants: { rate: () => 1 },
});
expectTypeOf((await contracts.call('total', { lines: [1] })).value).toEqualTypeOf<number>();
expectTypeOf((await contracts.call('greet')).value).toEqualTypeOf<'hello'>();
// @ts-expect-error The schema says that lines are numbers.
await contracts.call('total', { lines: ['1'] });
