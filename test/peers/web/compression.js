// Uses of zlib and the compression streams. A test runs each in a peer and on plain Node, and compares the answers.
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import { outcomeOf, outcomesOf } from './outcome.js';

const { constants } = zlib;
const PAIRS = {
  gzip: 'gunzip',
  deflate: 'inflate',
  deflateRaw: 'inflateRaw',
  brotliCompress: 'brotliDecompress',
};

const digestOf = (bytes) => [bytes.length, zlib.crc32(bytes)];

const LINES = Array.from(
  { length: 3000 },
  (_, index) => `line ${(index * index) % 1009} of ${index % 97};`,
).join('\n');
const sample = (size) => Buffer.alloc(size, LINES);

function through(stream, bytes, partSize) {
  const parts = [];
  for (let start = 0; start < bytes.length; start += partSize)
    parts.push(bytes.subarray(start, start + partSize));
  return buffer(Readable.from(parts).pipe(stream));
}

export function roundTrips() {
  return Object.entries(PAIRS).map(([pack, unpack]) => {
    const packed = zlib[`${pack}Sync`]('héllo '.repeat(50));
    const empty = zlib[`${pack}Sync`](new ArrayBuffer(0));
    return [
      Buffer.isBuffer(packed),
      packed.toString('hex'),
      `${zlib[`${unpack}Sync`](packed)}`,
      empty.toString('hex'),
    ];
  });
}

export function settings() {
  const input = sample(300_000);
  const dictionary = sample(200);
  const options = [
    ...[0, 1, 4, 9].map((level) => ({ level })),
    { memLevel: 2, windowBits: 9 },
    { strategy: constants.Z_RLE, chunkSize: 64 },
    { dictionary },
    { finishFlush: constants.Z_SYNC_FLUSH },
  ];
  const withQuality = (quality) => ({ params: { [constants.BROTLI_PARAM_QUALITY]: quality } });
  return [
    options.map((each) => digestOf(zlib.deflateSync(input, each))),
    [0, 2, 4].map((quality) => digestOf(zlib.brotliCompressSync(input, withQuality(quality)))),
    zlib.inflateSync(zlib.deflateSync(input, { dictionary }), { dictionary }).equals(input),
    zlib.gunzipSync(zlib.gzipSync('a'), { info: true }).engine.bytesWritten,
    [zlib.crc32('é', 7), zlib.codes[-3], zlib.Z_BEST_SPEED, constants.Z_MAX_CHUNK === Infinity],
  ];
}

export async function megabytes() {
  const input = sample(2_500_000);
  const packed = zlib.gzipSync(input);
  const brotli = zlib.brotliCompressSync(input);
  return [
    [digestOf(packed), digestOf(zlib.unzipSync(packed)), digestOf(zlib.brotliDecompressSync(brotli))],
    digestOf(await promisify(zlib.brotliCompress)(sample(40_000))),
  ];
}

export function damage() {
  const packed = zlib.gzipSync(sample(5000));
  const flipped = Buffer.from(packed).fill(1, packed.length - 6, packed.length - 5);
  const brotli = zlib.brotliCompressSync(sample(5000));
  const unpack = (...parts) => digestOf(zlib.gunzipSync(Buffer.concat(parts)));
  const attempts = [
    () => unpack(packed, packed),
    () => unpack(packed, Buffer.alloc(9)),
    () => unpack(packed, Buffer.from('garbage')),
    () => unpack(packed.subarray(0, 99)),
    () => unpack(flipped),
    () => unpack(),
    () => digestOf(zlib.gunzipSync(packed.subarray(0, 199), { finishFlush: constants.Z_SYNC_FLUSH })),
    () => `${zlib.inflateSync(Buffer.concat([zlib.deflateSync('a'), packed]))}`,
    () => zlib.inflateSync(zlib.deflateSync('a', { dictionary: Buffer.from('a') })),
    () => zlib.brotliDecompressSync(brotli.subarray(0, 50)),
    () => zlib.brotliDecompressSync(packed),
    () => zlib.gunzipSync(packed, { maxOutputLength: 4999 }),
    () => promisify(zlib.inflate)(packed),
    () => through(zlib.createGunzip(), packed.subarray(0, 99), 7),
    () => zlib.gzipSync('a', { level: 10 }),
    () => zlib.gzipSync('a', { level: '1' }),
    () => zlib.createGzip({ chunkSize: 1 }),
    () => zlib.brotliCompressSync('a', { params: { 99: 1 } }),
  ];
  return outcomesOf(attempts, 'code', 'errno', 'message');
}

export async function nodeStreams() {
  const input = sample(200_000);
  const packed = await through(zlib.createGzip(), input, 30_000);
  // There are more of these at once than a worker keeps engines for.
  const brotli = zlib.brotliCompressSync(input.subarray(0, 9000));
  const unpacking = Array.from({ length: 6 }, () => through(zlib.createBrotliDecompress(), brotli, 300));
  const unpacked = [...(await Promise.all(unpacking)), await through(zlib.createUnzip(), packed, 5000)];
  const padded = Buffer.concat([zlib.deflateSync('a'), packed]);
  return [
    [digestOf(packed), unpacked.map(digestOf), `${await through(new zlib.Inflate(), padded, 500)}`],
    digestOf(await through(zlib.createBrotliCompress(), input.subarray(0, 20_000), 3000)),
    [zlib.Gzip() instanceof zlib.Gzip, zlib.createGzip().constructor.name],
  ];
}

export async function flushes() {
  const packer = zlib.createDeflateRaw();
  const unpacker = packer.pipe(zlib.createInflateRaw());
  const packed = [];
  const seen = [];
  packer.on('data', (part) => packed.push(part));
  for (const message of ['first message', 'second message']) {
    packer.write(message);
    packer.flush(constants.Z_SYNC_FLUSH);
    seen.push(`${await once(unpacker, 'data')}`);
  }
  await new Promise((resolve) => packer.params(0, constants.Z_DEFAULT_STRATEGY, resolve));
  packer.end('stored stored stored');
  await once(unpacker.resume(), 'end');
  return [seen, Buffer.concat(packed).toString('hex'), packer.bytesWritten];
}

export async function webStreams() {
  const input = sample(200_000);
  const convert = (bytes, stream) => new Response(new Blob([bytes]).stream().pipeThrough(stream)).bytes();
  const answers = [];
  for (const format of ['gzip', 'deflate', 'deflate-raw']) {
    const packed = await convert(input, new CompressionStream(format));
    const cut = await outcomeOf(
      () => convert(packed.subarray(0, 99), new DecompressionStream(format)),
      'code',
    );
    answers.push([
      digestOf(packed),
      digestOf(await convert(packed, new DecompressionStream(format))),
      cut[2],
    ]);
  }
  const { readable, writable } = new CompressionStream('gzip');
  const writer = writable.getWriter();
  await writer.write(new Uint8Array([1, 2, 3]));
  await writer.close();
  return [
    answers,
    await new Response(readable).bytes(),
    await outcomeOf(() => new CompressionStream('zip'), 'code'),
  ];
}
