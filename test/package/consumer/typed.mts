import { createHost, PeerwardError, type Receipt } from 'peerward';
import { connect, serve } from 'peerward/gateway';
import { contract } from 'peerward/peer';
import { openRegistry } from 'peerward/registry';
import { profiles } from 'peerward/wire';

interface Pricing {
  quote(order: { cents: number }, host: { rate(currency: string): Promise<number> }): { total: number };
}

const pricing = await createHost().load<Pricing>('./pricing.ts', { grants: { rate: () => 1.08 } });

export const result: { value: { total: number }; receipt: Receipt } = await pricing.call('quote', {
  cents: 1,
});
export const ceiling: number = profiles.ordinary.input;
const gateway = await serve({ listen: { port: 0 }, peers: { pricing }, clients: {} });
export const port: number | undefined = gateway.address.port;
export const client = connect(gateway.address, { client: 'shop', key: new Uint8Array(32) });
export const wasSent = (error: unknown) => error instanceof PeerwardError && error.requestId !== undefined;
export const double = contract({ run: (cents: number) => cents * 2 });
const registry = openRegistry();
const { cid, operations } = await registry.publish({ source: './pricing.ts', tests: './pricing.test.ts' });
export const level: 'proved' | 'checked' | undefined = operations[0]?.level;
export const verified = createHost().load(cid, { registry });
export const isForged = (error: unknown) => error instanceof PeerwardError && error.kind === 'R0002';
export const isLate = (error: unknown) => error instanceof PeerwardError && error.code === 'ERR_TIMEOUT';

// @ts-expect-error There is no such operation, which types that had decayed to `any` would not notice.
await pricing.call('refund', { cents: 1 });
