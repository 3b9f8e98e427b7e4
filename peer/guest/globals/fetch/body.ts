import type { Headers } from './headers.js';

export type Body = string | Uint8Array;

/** As text these would be sent as "[object FormData]" and the like. */
const UNSUPPORTED = ['Blob', 'File', 'FormData', 'ReadableStream'];

/** A copy of what a request or response was given as its body. Adds the type that it implies to `headers`. */
export function takeBody(given: unknown, headers: Headers): Body | undefined {
  if (given === undefined || given === null) return undefined;
  if (ArrayBuffer.isView(given))
    return new Uint8Array(given.buffer, given.byteOffset, given.byteLength).slice();
  // By its tag, since naming `URLSearchParams` would load it.
  const tag = Object.prototype.toString.call(given).slice('[object '.length, -1);
  if (tag === 'ArrayBuffer') return new Uint8Array(given as ArrayBuffer).slice();
  if (UNSUPPORTED.includes(tag)) throw new TypeError(`a body cannot be a ${tag}; use a string or bytes`);

  // eslint-disable-next-line @typescript-eslint/no-base-to-string -- the standard's rule for any other body
  const text = String(given);
  const type = tag === 'URLSearchParams' ? 'application/x-www-form-urlencoded' : 'text/plain';
  if (!headers.has('content-type')) headers.set('content-type', `${type};charset=UTF-8`);
  return text;
}
