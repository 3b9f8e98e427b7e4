/**
 * Reads, checks and encodes requests. These functions throw `Refusal`, and their callers choose the error's kind.
 * @module
 */
import { digestOf } from '../digest.js';
import { canonicalRequest } from './canonical.js';
import { checkContent, encode, type Format, parse, type Parsed } from './message-text.js';
import type { BoundRequest, WireRequest } from './messages.js';
import { recognisePlainRequest } from './plain-messages.js';
import type { Profile } from './profiles.js';
import { requestRecord } from './records.js';
import { Refusal } from './refusal.js';

/** The furthest that a deadline may lie ahead of the receiver's clock. */
export const MAX_DEADLINE_MS = 60_000;

export const requestFormat: Format<WireRequest> = {
  name: 'request',
  record: requestRecord,
  canonical: canonicalRequest,
  contentKey: 'input',
  contentMark: ',"input":',
  recognise: recognisePlainRequest,
};

export function checkDeadline(deadline: bigint, now: number | bigint): void {
  const remaining = deadline - BigInt(now);
  if (remaining < 1) throw new Refusal("the request's deadline has passed");
  if (remaining > MAX_DEADLINE_MS) {
    throw new Refusal(`the request's deadline is more than ${MAX_DEADLINE_MS} ms ahead of this clock`);
  }
}

/** Reads a request from text that is within the encoded ceiling. Without `now`, any deadline passes. */
export function readRequest(
  text: string,
  now: number | bigint | undefined,
  profile: Profile,
): Parsed<WireRequest> {
  const parsed = parse(text, requestFormat);
  const { deadline_unix_ms, input, invocation } = parsed.message;
  if (now !== undefined) checkDeadline(deadline_unix_ms, now);
  checkContent('input', input, invocation.input_digest, profile);
  return parsed;
}

/** A valid copy of a user's request. */
export function requestFrom(value: unknown, profile: Profile): WireRequest {
  const request = requestRecord.from(value, 'the request');
  checkContent('input', request.input, request.invocation.input_digest, profile);
  return request;
}

export function bind(request: WireRequest, profile: Profile): BoundRequest & { text: string } {
  const text = encode(request, requestFormat, profile);
  return { request, text, digest: digestOf(text) };
}
