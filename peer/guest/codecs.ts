/**
 * The two ways in which the sandbox writes and reads values: as JSON, and as structured values.
 * @module
 */
import { PeerwardError } from '../../shared/errors.js';
import { decodeValue } from '../../shared/values/decode.js';
import { encodeValue } from '../../shared/values/encode.js';
import type { Base64 } from '../../shared/values/format.js';
import type { FromToken, TokenFor } from '../../shared/values/tokens.js';
import type { StructuredModule } from './globals/values/structured.js';

export interface Codec {
  isStructured: boolean;
  encode(value: unknown, subject: string, tokenFor?: TokenFor): string;
  decode(text: string, subject: string, fromToken?: FromToken): unknown;
}

export interface Codecs {
  base64: Base64;
  json: Codec;
  /** What the peer was loaded with. */
  own: Codec;
  /** These grants speak JSON to any peer. */
  jsonGrants: readonly string[];
  /** These grants take any number of arguments, which cross as one value. */
  methods: ReadonlySet<string> | undefined;
}

export function jsonCodecs(base64: Base64): Codecs {
  const json: Codec = {
    isStructured: false,
    encode: (value, subject, tokenFor) => encodeValue(value, subject, base64, tokenFor),
    decode: (text, subject, fromToken) => decodeValue(text, subject, base64, fromToken),
  };
  return { base64, json, own: json, jsonGrants: [], methods: undefined };
}

export function structuredCodec(module: StructuredModule, base64: Base64): Codec {
  /** A lazy module has its own copy of the error class, which the harness would take for a peer's. */
  function adoptingErrors<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      throw error instanceof module.PeerwardError ? new PeerwardError(error.code, error.message) : error;
    }
  }
  return {
    isStructured: true,
    encode: (value, subject, tokenFor) =>
      adoptingErrors(() => module.encodeStructured(value, subject, base64, { tokenFor })),
    decode: (text, subject, fromToken) =>
      adoptingErrors(() => module.decodeStructured(text, subject, base64, fromToken)),
  };
}
