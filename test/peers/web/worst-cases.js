// The inputs that cost the worker's side of the web's APIs the most.
import zlib from 'node:zlib';

const distinct = (count) =>
  Array.from({ length: count }, (_, at) => String.fromCharCode(0x4e00 + at)).join('');

const SIZED = {
  url: (size) => new URL(`http://a/${'"'.repeat(size)}`),
  base: (size) => new URL('"'.repeat(size / 2), `http://a/${'"'.repeat(size / 2)}`),
  host: (size) => URL.canParse(` ht\ttp:\\\\${distinct(size)}`),
  relativeHost: (size) => URL.canParse(`//${distinct(size)}`, 'http://a'),
  blobHost: (size) => new URL(`blob:http://${distinct(size)}`).origin,
  setHost: (size) => (new URL('http://a').hostname = distinct(size)),
  escapes: (size) => new URLSearchParams('%ff%'.repeat(size / 4)),
  label: (size) => new TextDecoder('latin1'.padEnd(size)),
  dictionary: (size) => zlib.deflateSync('a', { dictionary: new Uint8Array(size) }),
  largeWindow: (size) =>
    zlib.brotliCompressSync('a', { params: { [zlib.constants.BROTLI_PARAM_LARGE_WINDOW]: size } }),
};

export function sized({ name, size }) {
  SIZED[name](size);
  return 'done';
}

export const longDataUrl = () => new URL(`data:a/b;base64,${'A'.repeat(1_000_000)}`).pathname.length;

export const hugeChunks = () => zlib.gzipSync('a', { chunkSize: 2 ** 31 }).length;

export const bomb = ({ name, bytes }) => zlib[name](bytes).length;

export async function bombInAStream(bytes) {
  const reader = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip')).getReader();
  const { value } = await reader.read();
  await reader.cancel();
  const unpacker = zlib.createGunzip().end(bytes);
  for await (const chunk of unpacker) return [value.length, chunk.length > 0];
}

/** Two letters at random are the slowest data for the best level. In one piece this would take several seconds. */
export function slowestDeflate() {
  const letters = new Uint8Array(65_536).map(() => Math.random() * 2);
  return zlib.deflateSync(Buffer.alloc(8_000_000, letters), { level: 9 }).length;
}

export const unknownFlush = () =>
  new Promise((resolve) =>
    zlib
      .createGzip()
      .on('error', ({ name }) => resolve(name))
      .flush(99),
  );
