import { createHost, PeerwardError } from 'peerward';
import { expect, onTestFinished } from 'vitest';

export const ISOLATIONS = ['thread', 'process'] as const;

export function peerFile(name: string) {
  return new URL(`../peers/${name}`, import.meta.url);
}

/** Replaced where the suite runs across NATS. */
export const pools = { withThreads: (threads: number): object | undefined => void threads };

/** A host with two workers that is closed when the test ends. */
export function testHost(options = {}) {
  const host = createHost({ workers: 2, pool: pools.withThreads(options.workers ?? 2), ...options });
  onTestFinished(() => host.close());
  return host;
}

/** The error that `outcome` rejects with, which must have `code`. */
export async function failure(outcome: Promise<unknown>, code: string) {
  const error = await outcome.then(
    (result) => expect.fail(`expected ${code}, but got ${JSON.stringify(result)?.slice(0, 200)}`),
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(PeerwardError);
  expect(error.code, error.message).toBe(code);
  expect(Buffer.byteLength(error.message)).toBeLessThanOrEqual(256);
  return error;
}

export function causeChain(error) {
  return error === undefined ? [] : [error, ...causeChain(error?.cause)];
}

/** A promise with its `resolve`, for a grant that the test answers. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}
