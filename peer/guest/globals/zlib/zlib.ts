/**
 * `node:zlib`. Its stream classes are in a module of their own, which is loaded only when one is used.
 * @module
 */
import { Buffer } from 'buffer';
import type { Install } from '../../lazy-modules/scope.js';
import { load, scope, setScope } from '../web-idl/neighbours.js';
import { bytesOf, coded, wrongType } from '../web-idl/web-idl.js';
import type { Codec, CodecOptions } from './codec.js';
import { CODEC_KINDS, MAX_CRC_BYTES, type CodecKind } from './steps.js';

type Callback = (error: Error | null, result?: unknown) => void;
type Options = CodecOptions | null | undefined;

const RETURN_CODES = /^Z_(OK|STREAM_END|NEED_DICT|ERRNO|\w+_ERROR)$/;

function inputOf(given: unknown, subject = 'buffer'): Uint8Array {
  const bytes = typeof given === 'string' ? load('text').encodeUtf8(given) : bytesOf(given);
  if (bytes) return bytes;
  throw wrongType(subject, 'of type string or an instance of Buffer, TypedArray, DataView, or ArrayBuffer');
}

function readAll(codec: Codec, options: Options): unknown {
  const { maxOutputLength = Infinity, info } = options ?? {};
  const parts: Uint8Array[] = [];
  let length = 0;
  try {
    for (let part; (part = codec.read(Infinity));) {
      if ((length += part.length) > maxOutputLength) {
        const message = `Cannot create a Buffer larger than ${maxOutputLength} bytes`;
        throw coded(new RangeError(message), 'ERR_BUFFER_TOO_LARGE');
      }
      parts.push(part);
    }
  } finally {
    codec.close();
  }
  const buffer = Buffer.concat(parts, length);
  return info ? { buffer, engine: { bytesWritten: codec.takenBytes } } : buffer;
}

function convertNow(kind: CodecKind, input: unknown, options: Options): unknown {
  const bytes = inputOf(input);
  const codec = new (load('codec').Codec)(kind, options ?? {});
  codec.end(bytes);
  return readAll(codec, options);
}

function convertLater(
  kind: CodecKind,
  input: unknown,
  options: Options,
  callback: Callback | undefined,
): void {
  if (typeof callback !== 'function') throw wrongType('callback', 'of type function');
  const bytes = inputOf(input).slice();
  const codec = new (load('codec').Codec)(kind, options ?? {});
  codec
    .endSlowly(bytes)
    .then(() => readAll(codec, options))
    .then(
      (result) => setImmediate(callback, null, result),
      (error: Error) => setImmediate(callback, error),
    );
}

function crc32(data: unknown, start: unknown = 0): unknown {
  const bytes = inputOf(data, 'data');
  let checksum = start;
  let offset = 0;
  do {
    checksum = scope.callWorker('zlib.crc32', bytes.subarray(offset, (offset += MAX_CRC_BYTES)), checksum);
  } while (offset < bytes.length);
  return checksum;
}

function streamClass(kind: CodecKind): new (options: Options) => object {
  return scope.load('zlib-streams')[kind] as new (options: Options) => object;
}

function addKind(zlib: Record<string, unknown>, kind: CodecKind): void {
  const verb = kind.charAt(0).toLowerCase() + kind.slice(1);
  zlib[`${verb}Sync`] = (input: unknown, options: Options) => convertNow(kind, input, options);
  zlib[verb] = (input: unknown, options: Options | Callback, callback?: Callback) => {
    if (typeof options === 'function') convertLater(kind, input, undefined, options);
    else convertLater(kind, input, options, callback);
  };
  zlib[`create${kind}`] = (options: Options) => new (streamClass(kind))(options);
  Object.defineProperty(zlib, kind, { enumerable: true, configurable: true, get: () => streamClass(kind) });
}

export const install: Install = (given) => {
  setScope(given);
  const listed = (scope.callWorker('zlib.constants') as [string, string][]).map(
    ([name, value]) => [name, Number(value)] as const,
  );
  const returnCodes = listed.filter(([name]) => RETURN_CODES.test(name));
  const zlib: Record<string, unknown> = {
    crc32,
    constants: Object.freeze(Object.assign(Object.create(null) as object, Object.fromEntries(listed))),
    codes: Object.freeze(
      Object.fromEntries([...returnCodes, ...returnCodes.map(([name, code]) => [code, name])]),
    ),
  };
  for (const kind of CODEC_KINDS) addKind(zlib, kind);
  // Node also has the constants on the module itself.
  for (const [name, value] of listed)
    if (!name.startsWith('BROTLI')) Object.defineProperty(zlib, name, { value });
  // They go into a snapshot together with this module.
  load('codec');
  load('text');
  return { 'node:zlib': zlib };
};
