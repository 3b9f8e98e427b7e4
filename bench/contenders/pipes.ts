/**
 * The ways in which a stream goes to a worker and comes back.
 * @module
 */
import { on, once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { LoadOptions } from 'peerward';
import { entryPath, moduleUrl } from '../built.js';
import { newHost } from './peerward.js';

export interface Pipe {
  pass(chunks: AsyncIterable<unknown>): AsyncIterable<unknown>;
  close(): Promise<unknown>;
}

/** The most chunks that the plain thread has been sent and has not given back. */
const WINDOW = 64;

async function peerPipe(isolation: LoadOptions['isolation']): Promise<Pipe> {
  const host = newHost();
  const peer = await host.load(moduleUrl('pass'), { isolation });
  return { pass: (chunks) => peer.stream('work', chunks), close: () => host.close() };
}

async function* throughWorker(worker: Worker, chunks: AsyncIterable<unknown>): AsyncGenerator<unknown> {
  const messages = on(worker, 'message');
  const nextReply = async (): Promise<unknown> => ((await messages.next()).value as unknown[])[0];
  let unanswered = 0;
  for await (const chunk of chunks) {
    worker.postMessage(chunk);
    if (unanswered === WINDOW - 1) yield await nextReply();
    else unanswered++;
  }
  for (; unanswered > 0; unanswered--) yield await nextReply();
  await messages.return?.();
}

async function workerPipe(): Promise<Pipe> {
  const worker = new Worker(entryPath('echo-worker'));
  await once(worker, 'online');
  return { pass: (chunks) => throughWorker(worker, chunks), close: () => worker.terminate() };
}

export const PIPES = {
  'peerward thread': () => peerPipe('thread'),
  'peerward process': () => peerPipe('process'),
  'plain worker thread': workerPipe,
};
