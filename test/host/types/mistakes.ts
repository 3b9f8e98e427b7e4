// Compiled by types.test.ts, and never run. Each comment is a part of the error on the line below it.
import { createHost } from 'peerward';

type Asks<Grants> = { run(input: undefined, host: Grants): void };

const host = createHost();
const peer = await host.load<{ plan(input: { when: Date }): void }>('');

// a Date as a string
await peer.call('plan', { when: new Date() });
// a Date as a string
await host.load<Asks<{ now(): Promise<Date> }>>('', { grants: { now: () => new Date() } });
// a grant always returns a promise
await host.load<Asks<{ rate(c: string): number }>>('', { grants: { rate: (c) => c.length } });
// a grant takes one argument
await host.load<Asks<{ put(a: 1, b: 2): Promise<1> }>>('', { grants: { put: (a) => a } });
// the second parameter of add holds the grants
await host.load<{ add: (a: number, b: number) => number }>('');
// the second parameter of pad holds the grants
await host.load<{ pad: (text: string, width?: number, fill?: string) => string }>('');
// holds the grants, which are functions
await host.load<Asks<{ round: boolean }>>('', { grants: { round: true } });
