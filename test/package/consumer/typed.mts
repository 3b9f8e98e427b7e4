import { createHost, PeerwardError, type Receipt } from 'peerward';
import { connect, serve } from 'peerward/gateway';
import { contract } from 'peerward/peer';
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
export const isLate = (error: unknown) => error instanceof PeerwardError && error.code === 'ERR_TIMEOUT';

// @ts-expect-error There is no such operation, which types that had decayed to `any` would not notice.
await pricing.call('refund', { cents: 1 });
