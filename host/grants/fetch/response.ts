/**
 * Reads a server's response as the Fetch standard presents it: with sorted headers and a decompressed body.
 * @module
 */
import { Buffer } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import { pipeline, Readable, type Transform } from 'node:stream';
import zlib from 'node:zlib';
import type { HeaderPair } from '../../../shared/fetch-messages.js';

export interface Incoming {
  status: number;
  statusText: string;
  /** With names in lower case. */
  headers: HeaderPair[];
  /** It is decompressed only as fast as it is read, so a small body cannot unfold far past a limit. */
  body: AsyncIterable<Buffer>;
  /** Closes the connection of a body that will not be read. */
  discard(): void;
}

/** Each costs a decompressor's memory. */
const MOST_ENCODINGS = 5;

/** Browsers accept a compressed body that lacks its trailer, and some servers send one. */
const LENIENT_ZLIB = { finishFlush: zlib.constants.Z_SYNC_FLUSH };
const LENIENT_BROTLI = { finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH };

/** The low four bits of a zlib stream's first byte. Some servers send `deflate` without that wrapper. */
const ZLIB_METHOD = 8;

type CreateDecompressor = (firstByte: number) => Transform;

/** Node 20 has none. */
const { createZstdDecompress } = zlib as { createZstdDecompress?: () => Transform };

const DECOMPRESSORS = new Map<string, CreateDecompressor | undefined>([
  ['gzip', () => zlib.createGunzip(LENIENT_ZLIB)],
  ['x-gzip', () => zlib.createGunzip(LENIENT_ZLIB)],
  ['br', () => zlib.createBrotliDecompress(LENIENT_BROTLI)],
  [
    'deflate',
    (firstByte) =>
      (firstByte & 0x0f) === ZLIB_METHOD
        ? zlib.createInflate(LENIENT_ZLIB)
        : zlib.createInflateRaw(LENIENT_ZLIB),
  ],
  ['zstd', createZstdDecompress && (() => createZstdDecompress())],
]);

/** Makes one header of those that share a name, which is in lower case. */
export function joinHeaders(headers: HeaderPair[]): Map<string, string> {
  const joined = new Map<string, string>();
  for (const [name, value] of headers) {
    const earlier = joined.get(name);
    joined.set(name, earlier === undefined ? value : earlier + (name === 'cookie' ? '; ' : ', ') + value);
  }
  return joined;
}

function headersOf({ rawHeaders }: IncomingMessage): HeaderPair[] {
  const all: HeaderPair[] = [];
  for (let at = 0; at < rawHeaders.length; at += 2)
    all.push([rawHeaders[at]!.toLowerCase(), rawHeaders[at + 1]!]);
  // A cookie may hold a comma, so cookies stay apart.
  const cookies = all.filter(([name]) => name === 'set-cookie');
  const others = joinHeaders(all.filter(([name]) => name !== 'set-cookie'));
  return [...others, ...cookies].sort(([one], [other]) => Number(one > other) - Number(one < other));
}

async function* decompress(body: AsyncIterable<Buffer>, create: CreateDecompressor): AsyncGenerator<Buffer> {
  const chunks = body[Symbol.asyncIterator]();
  const first = await chunks.next();
  if (first.done) return;
  const decompressor = create(first.value[0] ?? 0);
  decompressor.write(first.value);
  // A failure of either stream is thrown by the reading of the last.
  yield* pipeline(Readable.from({ [Symbol.asyncIterator]: () => chunks }), decompressor, () => undefined);
}

async function* bodyOf(response: IncomingMessage): AsyncGenerator<Buffer> {
  const encodings = response.headers['content-encoding']?.toLowerCase().split(',') ?? [];
  if (encodings.length > MOST_ENCODINGS)
    throw new Error(`the response has more than ${MOST_ENCODINGS} content encodings`);
  const decompressors = encodings.reverse().map((encoding) => DECOMPRESSORS.get(encoding.trim()));
  let body: AsyncIterable<Buffer> = response;
  // A body with an unknown encoding is passed on as it came.
  if (decompressors.every((create) => create !== undefined)) {
    for (const create of decompressors) body = decompress(body, create);
  }
  yield* body;
}

export function readResponse(response: IncomingMessage): Incoming {
  return {
    status: response.statusCode ?? 0,
    // A status line's bytes arrive as Latin-1, and `fetch` reads them as UTF-8.
    statusText: Buffer.from(response.statusMessage ?? '', 'latin1').toString(),
    headers: headersOf(response),
    body: bodyOf(response),
    discard: () => void response.destroy(),
  };
}
