/**
 * The public functions on single messages and frames. Each checks its arguments, and trusts none of them.
 * @module
 */
import { TextEncoder } from 'node:util';
import { checkOptions, oneOf, type Rules } from '../options.js';
import { aClock, aKey, aProfile, bytes, checkRequired, chosenProfile } from './arguments.js';
import { hidePayloads } from './hide-payloads.js';
import { type Direction, lengthFromHeader, open, seal } from './frame.js';
import { encode, parse, textOf } from './message-text.js';
import type {
  BoundRequest,
  WireRequest,
  WireRequestInit,
  WireResponse,
  WireResponseInit,
} from './messages.js';
import type { Profile } from './profiles.js';
import { responseRecord } from './records.js';
import { refusingAs } from './refusal.js';
import { bind, checkDeadline, readRequest, requestFormat, requestFrom } from './request.js';
import { bindingOf, checkAnswers, responseFormat } from './response.js';

/** The options of the functions that encode a message. */
export interface EncodeOptions {
  /** The size limits, as a member of `profiles`. Default: `profiles.ordinary`. */
  profile?: Profile;
}

/** The options of `decodeRequest` and `decodeResponse`. */
export interface DecodeOptions extends EncodeOptions {
  /** The receiver's clock in Unix milliseconds; `Date.now()` if left out. */
  now?: number | bigint;
}

/** The options of `frameLength`. */
export interface HeaderOptions extends EncodeOptions {
  /** Whether the frame holds a request or a response. */
  direction: Direction;
}

/** The options of `sealFrame` and `openFrame`. */
export interface FrameOptions extends HeaderOptions {
  /** The session's 32-byte key. */
  key: Uint8Array;
}

const aDirection = oneOf(['request', 'response']);
const ENCODE_RULES: Rules<EncodeOptions> = { profile: aProfile };
const DECODE_RULES: Rules<DecodeOptions> = { now: aClock, profile: aProfile };
const HEADER_RULES: Rules<HeaderOptions> = { direction: aDirection, profile: aProfile };
const FRAME_RULES: Rules<FrameOptions> = { key: aKey, ...HEADER_RULES };

const utf8 = new TextEncoder();

function checkedProfile<Options extends EncodeOptions>(
  options: Options,
  rules: Rules<Options>,
  subject: string,
): Profile {
  checkOptions(options, rules, subject);
  return chosenProfile(options.profile);
}

function checkedFrameProfile(options: FrameOptions, subject: string): Profile {
  const profile = checkedProfile(options, FRAME_RULES, subject);
  checkRequired(options.key, aKey, 'key', subject);
  checkRequired(options.direction, aDirection, 'direction', subject);
  return profile;
}

function bindChecked(request: WireRequestInit, profile: Profile): BoundRequest {
  return refusingAs('InvalidRequest', () => bind(requestFrom(request, profile), profile));
}

/** Reads a request. Throws `ERR_PROTOCOL` unless it is valid and its deadline is 1 to 60,000 ms away. */
export function decodeRequest(message: Uint8Array, options: DecodeOptions = {}): WireRequest {
  const profile = checkedProfile(options, DECODE_RULES, 'decodeRequest');
  checkRequired(message, bytes, 'the message', 'decodeRequest');
  return refusingAs('InvalidRequest', () => {
    const text = textOf(message, 'request', profile);
    return hidePayloads(readRequest(text, options.now ?? Date.now(), profile).message);
  });
}

/** Reads a response. Throws `ERR_PROTOCOL` unless it is a valid answer to `request`, before its deadline. */
export function decodeResponse(
  message: Uint8Array,
  request: WireRequestInit,
  options: DecodeOptions = {},
): WireResponse {
  const profile = checkedProfile(options, DECODE_RULES, 'decodeResponse');
  checkRequired(message, bytes, 'the message', 'decodeResponse');
  const bound = bindChecked(request, profile);
  return refusingAs('InvalidResponse', () => {
    checkDeadline(bound.request.deadline_unix_ms, options.now ?? Date.now());
    const response = parse(textOf(message, 'response', profile), responseFormat).message;
    checkAnswers(response, bindingOf(bound), profile);
    return hidePayloads(response);
  });
}

/** Validates a request and returns its canonical bytes. It does not compare the deadline with the clock. */
export function encodeRequest(request: WireRequestInit, options: EncodeOptions = {}): Uint8Array {
  const profile = checkedProfile(options, ENCODE_RULES, 'encodeRequest');
  return refusingAs('InvalidRequest', () =>
    utf8.encode(encode(requestFrom(request, profile), requestFormat, profile)),
  );
}

/** Returns `sha256:` followed by the hex SHA-256 of the request's canonical bytes. */
export function requestDigest(request: WireRequestInit, options: EncodeOptions = {}): string {
  return bindChecked(request, checkedProfile(options, ENCODE_RULES, 'requestDigest')).digest;
}

/** Validates a response to `request` and returns its canonical bytes. It does not check the deadline. */
export function encodeResponse(
  response: WireResponseInit,
  request: WireRequestInit,
  options: EncodeOptions = {},
): Uint8Array {
  const profile = checkedProfile(options, ENCODE_RULES, 'encodeResponse');
  const binding = bindingOf(bindChecked(request, profile));
  return refusingAs('InvalidResponse', () => {
    const checked = responseRecord.from(response, 'the response');
    checkAnswers(checked, binding, profile);
    return utf8.encode(encode(checked, responseFormat, profile));
  });
}

/** Encrypts `payload` into one frame, under a new random nonce. */
export function sealFrame(payload: Uint8Array, options: FrameOptions): Uint8Array {
  const profile = checkedFrameProfile(options, 'sealFrame');
  checkRequired(payload, bytes, 'the payload', 'sealFrame');
  return seal(payload, options.key, options.direction, profile);
}

/** Decrypts one whole frame. Throws `ERR_PROTOCOL` unless it was sealed with this key and direction. */
export function openFrame(frame: Uint8Array, options: FrameOptions): Uint8Array {
  const profile = checkedFrameProfile(options, 'openFrame');
  checkRequired(frame, bytes, 'the frame', 'openFrame');
  return open(frame, options.key, options.direction, profile);
}

/** Checks a frame's first 12 bytes and returns the length of the whole frame. Use it to split a stream. */
export function frameLength(header: Uint8Array, options: HeaderOptions): number {
  const profile = checkedProfile(options, HEADER_RULES, 'frameLength');
  checkRequired(options.direction, aDirection, 'direction', 'frameLength');
  checkRequired(header, bytes, 'the header', 'frameLength');
  return lengthFromHeader(header, options.direction, profile);
}
