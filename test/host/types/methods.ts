// Compiled by types.test.ts, and never run.
import { createHost } from 'peerward';
import { fetchGrant, grantContext, methods } from 'peerward/grants';
import { expectTypeOf } from 'vitest';

declare class Store {
  size: number;
  set(key: string, value: unknown): void;
  get(key: string): Promise<unknown>;
  count(from: number, to: number, step: number): number;
}
declare const store: Store;

interface Kv {
  save(input: string, host: { kv: { set(key: string, value: unknown): Promise<void> } }): Promise<void>;
}

const host = createHost();
await host.load<Kv>('', { grants: { kv: methods(store, ['set', 'get']) } });
await host.load<Kv>('', { values: 'structured', grants: { kv: { ...methods(store, ['set']) } } });
await host.load<Kv>('', { grants: { kv: methods(store, ['set']), fetch: fetchGrant({ allow: [] }) } });
await host.load('', { grants: methods(store, ['count']) });
await host.run('', { grants: { ...methods(store, ['count']), plain: (_, { useId }) => useId.length } });
expectTypeOf(grantContext<{ tenant: string }>().context.tenant).toEqualTypeOf<string>();

// @ts-expect-error a plain grant takes one argument
await host.load<Kv>('', { grants: { kv: { set: (key: string, value: unknown) => void [key, value] } } });
// @ts-expect-error set is not listed
await host.load<Kv>('', { grants: { kv: methods(store, ['get']) } });
// @ts-expect-error the key is a string
await host.load<Kv>('', { grants: { kv: methods({ set: (key: number) => key }, ['set']) } });
const needsMore = methods({ get: (key: string, options: object) => [key, options] }, ['get']);
// @ts-expect-error a method gets no context as its second argument
await host.load<{ run(_: 1, host: { get(key: string): void }): void }>('', { grants: needsMore });
// @ts-expect-error size is no method
methods(store, ['size']);

interface Tx {
  set(key: string, value: Date): Promise<void>;
}

interface Orders {
  place(
    input: string,
    host: {
      db: { transaction<Result>(work: (tx: Tx) => Promise<Result>): Promise<Result> };
      each(options: { onRow(at: Date): number }): Promise<void>;
      open(): Promise<Tx>;
    },
  ): Promise<void>;
}

const open = () => methods(store, ['set']);
const db = { transaction: <Result>(work: (tx: ReturnType<typeof open>) => Promise<Result>) => work(open()) };
await host.load<Orders>('', {
  values: 'structured',
  grants: {
    db: methods(db, ['transaction']),
    each: ({ onRow }) => expectTypeOf(onRow(new Date())).toEqualTypeOf<Promise<number>>(),
    open,
  },
});
// @ts-expect-error only what methods returns becomes a handle
await host.load<Orders>('', {
  values: 'structured',
  grants: { db: { transaction: (work) => work(open()) }, each() {}, open: () => store },
});
