/**
 * Converts between text and UTF-8, by the quickest means that the engine has.
 * @module
 */
import type { ModuleScope } from '../../lazy-modules/scope.js';
import { joinBytes } from '../web-idl/web-idl.js';

/** The most that one bridged call converts, in bytes or characters. The slowest encoding then takes about 20 ms. */
export const MAX_TEXT_STEP = 128 * 1024;

/** Up to this many characters, a loop over ASCII is quicker than a bridged call. */
const MAX_LOOP_LENGTH = 64;

export interface Utf8 {
  encode: (text: string) => Uint8Array<ArrayBuffer>;
  /** Keeps a byte order mark. Gives nothing if it has no quick way, or the bytes are not valid. */
  decodeQuickly: (bytes: Uint8Array) => string | undefined;
}

function encodeShortAscii(text: string): Uint8Array<ArrayBuffer> | undefined {
  if (text.length > MAX_LOOP_LENGTH) return undefined;
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code > 0x7f) return undefined;
    bytes[index] = code;
  }
  return bytes;
}

function decodeShortAscii(bytes: Uint8Array): string | undefined {
  if (bytes.length > MAX_LOOP_LENGTH) return undefined;
  const text = String.fromCharCode.apply(undefined, bytes as unknown as number[]);
  return /[\x80-\xff]/.test(text) ? undefined : text;
}

function encodeInSteps(text: string, { callWorker }: ModuleScope): Uint8Array<ArrayBuffer> {
  const parts: Uint8Array<ArrayBuffer>[] = [];
  for (let start = 0, end; start < text.length; start = end) {
    end = start + MAX_TEXT_STEP;
    const splitsPair = (text.codePointAt(end - 1) ?? 0) > 0xffff;
    if (splitsPair) end--;
    parts.push(callWorker('text.encode', text.slice(start, end)) as Uint8Array<ArrayBuffer>);
  }
  return parts.length === 1 ? (parts[0] as Uint8Array<ArrayBuffer>) : joinBytes(parts);
}

export function createUtf8(scope: ModuleScope): Utf8 {
  const engine = scope.engineText;
  if (!engine) {
    return {
      encode: (text) => encodeShortAscii(text) ?? encodeInSteps(text, scope),
      decodeQuickly: decodeShortAscii,
    };
  }
  const encoder = new engine.TextEncoder();
  const decoder = new engine.TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  return {
    encode: (text) => encoder.encode(text),
    decodeQuickly(bytes) {
      try {
        return decoder.decode(bytes);
      } catch {
        return undefined;
      }
    },
  };
}
