// Compiled by types.test.ts, and never run.
import { createHost } from 'peerward';
import { expectTypeOf } from 'vitest';

declare class Money {
  cents: bigint;
  toJSON(): string;
}

interface Module {
  report(
    input: { since: Date; ids: Set<bigint> },
    host: { find(at: Date): Promise<Map<string, Date>> },
  ): Promise<{ at: Date; totals: Map<string, Money>; samples: Float64Array; failed: TypeError }>;
}

const host = createHost();
const peer = await host.load<Module>('', {
  values: 'structured',
  grants: {
    find(at) {
      expectTypeOf(at).toEqualTypeOf<Date>();
      return new Map([['a', at]]);
    },
  },
});
const { value } = await peer.call('report', { since: new Date(), ids: new Set([1n]) });
expectTypeOf(value.at).toEqualTypeOf<Date>();
expectTypeOf(value.totals).toEqualTypeOf<Map<string, { cents: bigint }>>();
expectTypeOf(value.samples).toEqualTypeOf<Float64Array>();
expectTypeOf(value.failed).toEqualTypeOf<Error>();

// @ts-expect-error a string is no Date
await peer.call('report', { since: '2024', ids: new Set([1n]) });
// @ts-expect-error a grant with a wrong result
await host.load<Module>('', { values: 'structured', grants: { find: () => 1 } });
// @ts-expect-error no grants
await host.load<Module>('', { values: 'structured' });

const json = await host.load<{ now(): Date }>('', { values: 'json' });
expectTypeOf((await json.call('now')).value).toEqualTypeOf<string>();
const structured = await host.load<{ now(): Date }>('', { values: 'structured' });
expectTypeOf((await structured.call('now')).value).toEqualTypeOf<Date>();

declare const either: 'json' | 'structured';
await host.load('', { values: either });
await host.run('', { values: either });
