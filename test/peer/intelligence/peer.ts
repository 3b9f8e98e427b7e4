import { createHost } from 'peerward';
import { afterAll, expect } from 'vitest';

// Memory keeps its default. Time does not, since a busy machine must not fail a test.
const host = createHost({ workers: 1, limits: { timeoutMs: 50_000 } });
afterAll(() => host.close());

export const peer = await host.load('peerward:intelligence');

/** Runs `select_context` over texts by id. */
export async function select(query, texts, budget_tokens = 2000) {
  const documents = Object.entries(texts).map(([id, text]) => ({ id, text }));
  return (await peer.call('select_context', { query, budget_tokens, documents })).value;
}

/** What a call that is refused for its input rejects with. */
export function refusal(message) {
  return {
    code: 'ERR_THROWN',
    cause: { name: 'TypeError', message, stack: expect.not.stringContaining('    at ') },
  };
}
