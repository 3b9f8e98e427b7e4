/**
 * `TextEncoder` and `TextDecoder`. The worker decodes every encoding that its Node has.
 * @module
 */
import type { Install, ModuleScope } from '../../lazy-modules/scope.js';
import { bytesOf, defineInterface, INSPECT, optionsOf, toText, wrongType } from '../web-idl/web-idl.js';
import { createUtf8, MAX_TEXT_STEP, type Utf8 } from './utf8.js';

/** What this module gives to the other lazy modules. */
declare module '../web-idl/neighbours.js' {
  interface Neighbours {
    text: TextModule;
  }
}

interface TextModule {
  TextEncoder: typeof TextEncoder;
  TextDecoder: typeof TextDecoder;
  encodeUtf8: Utf8['encode'];
  /** Drops a byte order mark, unless `keepsBom`. */
  decodeUtf8: (bytes: Uint8Array, keepsBom?: boolean) => string;
}

const NO_BYTES = new Uint8Array(0);

let callWorker: ModuleScope['callWorker'];
let utf8: Utf8;

class TextEncoder {
  get encoding(): string {
    return 'utf-8';
  }

  encode(text: unknown = ''): Uint8Array<ArrayBuffer> {
    return utf8.encode(typeof text === 'string' ? text : toText(text));
  }

  encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
    if (typeof text !== 'string') throw wrongType('src', 'of type string');
    if (!(target instanceof Uint8Array)) throw wrongType('dest', 'an instance of Uint8Array');
    // No more characters than that can fit. One more keeps the last pair of surrogates whole.
    const bytes = utf8.encode(text.slice(0, target.length + 1));
    if (bytes.length <= target.length) {
      target.set(bytes);
      return { read: text.length, written: bytes.length };
    }
    let written = target.length;
    while (((bytes[written] as number) & 0xc0) === 0x80) written--;
    const fitting = bytes.subarray(0, written);
    target.set(fitting);
    return { read: decodeUtf8(fitting, true).length, written };
  }

  [INSPECT](): object {
    return { encoding: this.encoding };
  }
}

class TextDecoder {
  readonly #encoding: string;
  readonly #isFatal: boolean = false;
  readonly #keepsBom: boolean = false;
  /** What the worker needs in order to go on where the last part of a stream ended. */
  #carry = '';
  #isMidStream = false;
  /** Whether this stream is past the place of a byte order mark. */
  #hasGivenText = false;

  constructor(label: unknown = 'utf-8', options?: TextDecoderOptions | null) {
    const isUtf8 = label === 'utf-8' || label === 'utf8';
    this.#encoding = isUtf8 ? 'utf-8' : (callWorker('text.encodingOf', toText(label)) as string);
    if (options === undefined) return;
    const { fatal, ignoreBOM } = optionsOf(options);
    this.#isFatal = Boolean(fatal);
    this.#keepsBom = Boolean(ignoreBOM);
  }

  get encoding(): string {
    return this.#encoding;
  }

  get fatal(): boolean {
    return this.#isFatal;
  }

  get ignoreBOM(): boolean {
    return this.#keepsBom;
  }

  decode(input: unknown = NO_BYTES, options?: TextDecodeOptions | null): string {
    const bytes = input instanceof Uint8Array ? input : bytesOf(input);
    if (!bytes) throw wrongType('input', 'an instance of SharedArrayBuffer, ArrayBuffer or ArrayBufferView');
    const hasMore = options !== undefined && Boolean(optionsOf(options).stream);
    const isStart = !this.#hasGivenText;
    const quick = this.#encoding === 'utf-8' && this.#carry === '' ? utf8.decodeQuickly(bytes) : undefined;
    const text = quick ?? this.#decodeInSteps(bytes, hasMore);
    this.#isMidStream = hasMore;
    this.#hasGivenText = hasMore && (!isStart || text !== '');
    const dropsBom = isStart && text[0] === '\ufeff' && !this.#keepsBom && this.#encoding.startsWith('utf-');
    return dropsBom ? text.slice(1) : text;
  }

  [INSPECT](): object {
    return { encoding: this.#encoding, fatal: this.#isFatal, ignoreBOM: this.#keepsBom };
  }

  #decodeInSteps(bytes: Uint8Array, hasMore: boolean): string {
    const isWhole = !this.#isMidStream && !hasMore;
    let carry = this.#carry;
    // After an error, the decoder starts again.
    this.#carry = '';
    this.#isMidStream = this.#hasGivenText = false;
    let text = '';
    let start = 0;
    do {
      const part = bytes.subarray(start, (start += MAX_TEXT_STEP));
      const isLast = !hasMore && start >= bytes.length;
      const answer = callWorker(
        'text.decode',
        this.#encoding,
        part,
        carry,
        this.#isFatal,
        isLast,
        isWhole,
      ) as string;
      carry = answer.slice(0, answer.indexOf(':'));
      text += answer.slice(carry.length + 1);
    } while (start < bytes.length);
    this.#carry = carry;
    return text;
  }
}

function decodeUtf8(bytes: Uint8Array, keepsBom = false): string {
  return new TextDecoder('utf-8', { ignoreBOM: keepsBom }).decode(bytes);
}

defineInterface(TextEncoder);
defineInterface(TextDecoder);

export const install: Install = (scope) => {
  ({ callWorker } = scope);
  utf8 = createUtf8(scope);
  return { TextEncoder, TextDecoder, encodeUtf8: utf8.encode, decodeUtf8 } satisfies TextModule;
};
