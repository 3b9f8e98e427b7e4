// This file is a peer: it runs in the sandbox. It can call the functions that grants.mjs exports,
// through `host`, and has no other access to files or the network.
import { contract } from 'peerward/peer';

interface Order {
  cents: number;
  currency: string;
}

interface Grants {
  rate(currency: string): Promise<number>;
}

export const quote = contract({
  description: 'Converts a price in US cents to EUR or GBP. The input is { cents, currency }.',
  // To validate each input, and to describe it to AI agents, install zod,
  // put `import * as z from 'zod';` at the top of this file, and add:
  // input: z.object({ cents: z.int(), currency: z.string() }),
  async run({ cents, currency }: Order, host: Grants) {
    return { total: Math.round(cents * (await host.rate(currency))), currency };
  },
});
