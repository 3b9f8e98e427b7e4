/**
 * What the parts share in loading peers and calling them.
 * @module
 */
import { type Peer, PeerwardError } from 'peerward';

/** For calls that are not meant to time out, on a busy machine too. */
export const PATIENT = { timeoutMs: 50_000 };

/** This code runs from bench/dist. */
export const PROJECT = new URL('../../', import.meta.url);

export function corpusFile(name: string): URL {
  return new URL(`test/peers/${name}.js`, PROJECT);
}

export function casesOf(hog: Peer): string[] {
  return hog.operations.filter((name) => name !== 'ok');
}

export function codeOf(error: unknown): string {
  if (error instanceof PeerwardError) return error.code;
  throw error;
}

/** `success`, or the code of the failure. */
export function endOf(work: Promise<unknown>): Promise<string> {
  return work.then(() => 'success', codeOf);
}

/** Shows that a peer of the corpus still works, and has a worker started for it if need be. */
export async function checkAlive(hog: Peer): Promise<void> {
  const { value } = await hog.call('ok', null, PATIENT);
  if (value !== 'ok') throw new Error(`${hog.name} gave a wrong answer to ok`);
}

/** Sends each number from `from` up to `to`, with `inFlight` of them under way at a time. */
export async function sendRange(
  [from, to]: [number, number],
  inFlight: number,
  send: (number: number) => Promise<void>,
): Promise<void> {
  let next = from;
  const caller = async (): Promise<void> => {
    while (next < to) await send(next++);
  };
  await Promise.all(Array.from({ length: inFlight }, caller));
}
