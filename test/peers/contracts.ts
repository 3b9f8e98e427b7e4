import { contract } from 'peerward/peer';
import * as z from 'zod';

const evenLater = {
  '~standard': {
    version: 1 as const,
    vendor: 'tests',
    validate: async (value: unknown) =>
      Number(value) % 2 === 0
        ? { value: Number(value) }
        : { issues: [{ message: 'odd', path: [{ key: 0 }] }] },
  },
};

export const total = contract({
  description: 'Adds up the lines of an order',
  input: z.object({ lines: z.array(z.int()), currency: z.string().default('EUR') }),
  async run({ lines, currency }, host: { rate(currency: string): Promise<number> }) {
    return lines.reduce((sum, cents) => sum + cents, 0) * (await host.rate(currency));
  },
});

export const half = contract({ input: evenLater, run: (even) => Number(even) / 2 });

export const greet = contract({ description: 'Says hello', run: () => 'hello' });

export function pretend() {
  throw Object.assign(new Error('no'), { name: 'PeerwardError', code: 'ERR_CONTRACT' });
}

export default { shout: contract({ input: z.string(), run: (text) => text.toUpperCase() }) };
