/**
 * `node:stream/consumers`, which reads a whole stream or async iterable of any kind.
 * @module
 */
import { Buffer } from 'buffer';
import type { Install } from '../../../lazy-modules/scope.js';

type Chunks = AsyncIterable<unknown>;

async function collect(stream: Chunks): Promise<unknown[]> {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return chunks;
}

/** As a `Blob` reads each of its parts. */
async function bytesOf(chunk: unknown): Promise<Uint8Array> {
  if (ArrayBuffer.isView(chunk)) return new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  if (chunk instanceof ArrayBuffer) return new Uint8Array(chunk);
  const isBlob = typeof chunk === 'object' && chunk instanceof Blob;
  return isBlob ? new Uint8Array(await chunk.arrayBuffer()) : Buffer.from(String(chunk));
}

async function buffer(stream: Chunks): Promise<Buffer> {
  return Buffer.concat(await Promise.all((await collect(stream)).map(bytesOf)));
}

async function text(stream: Chunks): Promise<string> {
  const decoder = new TextDecoder();
  let whole = '';
  for await (const chunk of stream) {
    whole += typeof chunk === 'string' ? chunk : decoder.decode(chunk as Uint8Array, { stream: true });
  }
  return whole + decoder.decode();
}

export const install: Install = () => ({
  'node:stream/consumers': {
    arrayBuffer: async (stream: Chunks) => (await buffer(stream)).buffer,
    blob: async (stream: Chunks) => new Blob((await collect(stream)) as BlobPart[]),
    buffer,
    bytes: async (stream: Chunks) => new Uint8Array((await buffer(stream)).buffer),
    text,
    json: async (stream: Chunks): Promise<unknown> => JSON.parse(await text(stream)),
  },
});
