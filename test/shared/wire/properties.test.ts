import { inspect } from 'node:util';
import fc from 'fast-check';
import {
  acceptSession,
  decodeRequest,
  decodeResponse,
  encodeRequest,
  encodeResponse,
  frameLength,
  openFrame,
  openSession,
  sealFrame,
} from 'peerward/wire';
import { describe, expect, test } from 'vitest';
import { parseQuickly, parseStrictly } from '../../../shared/wire/message-text.js';
import { recognisePlainRequest, recognisePlainSuccess } from '../../../shared/wire/plain-messages.js';
import { requestFormat } from '../../../shared/wire/request.js';
import { responseFormat } from '../../../shared/wire/response.js';
import { damage, exchanges, requests, SECRET, styles, write } from './arbitraries.js';
import { aRequest, aResponse, attempt, digestOf, key, now, scope, toBytes, toText } from './support.js';

const responseText = (response, style) => write({ ...response, output: response.output ?? null }, style);

test('a request in any spelling decodes to itself, and has one encoding and digest', () => {
  fc.assert(
    fc.property(requests, styles, (request, style) => {
      const decoded = decodeRequest(toBytes(write(request, style)), { now });
      expect(decoded).toEqual(request);
      expect(toText(encodeRequest(decoded))).toBe(write(request));

      const first = { ...request, sequence: 1n };
      const frame = sealFrame(toBytes(write(first, style)), { key, direction: 'request' });
      expect(acceptSession(scope).accept(frame, { now }).digest).toBe(digestOf(write(first)));
    }),
  );
});

test('a response in any spelling decodes to itself, and has one encoding', () => {
  fc.assert(
    fc.property(exchanges, styles, ({ request, response }, style) => {
      const text = responseText(response, style);
      const canonical = responseText(response);
      expect(decodeResponse(toBytes(text), request, { now })).toEqual(response);
      expect(toText(encodeResponse(response, request))).toBe(canonical);
    }),
  );
});

describe('the fast path', () => {
  /** Whether the fast path took `text`. If it did, the strict parser must have the same to say. */
  function agrees(text: string, format) {
    const quick = parseQuickly(text, format);
    if (quick === undefined) return false;
    expect(quick.message).toStrictEqual(parseStrictly(text, format));
    if (quick.isCanonical) expect(format.canonical(quick.message)).toBe(text);
    return true;
  }

  test.each([
    ['requests', requestFormat, requests.map((request) => write(request))],
    ['responses', responseFormat, exchanges.map(({ response }) => responseText(response))],
  ])('agrees with the strict parser on %s, whole or damaged', (_, format, texts) => {
    const taken = { whole: 0, damaged: 0 };
    fc.assert(
      fc.property(texts, fc.array(damage, { minLength: 20, maxLength: 20 }), (text, changes) => {
        if (agrees(text, format)) taken.whole++;
        for (const change of changes) if (agrees(change(text), format)) taken.damaged++;
      }),
    );
    expect(Math.min(taken.whole, taken.damaged)).toBeGreaterThan(20);
  });

  test('agrees on every change of one character to a plain success with the longest names', () => {
    const response = aResponse(aRequest(), '');
    Object.assign(response.observation, { invocation_id: 'i'.repeat(256), output_ref: 'r'.repeat(1024) });
    const text = JSON.stringify(response);
    expect(recognisePlainSuccess(text)).toBeDefined();
    agreesOnEveryChange(text, responseFormat);
  });

  test('agrees on every change of one character to a plain request with the longest names and numbers', () => {
    const request = { ...aRequest(''), session_id: 's'.repeat(256), sequence: 10n ** 19n - 1n };
    const source_refs = [request.invocation.input_ref];
    const policy_admission = { policy_ref: 'p'.repeat(1024), decision: 'admitted' };
    const text = write({ ...request, invocation: { ...request.invocation, source_refs, policy_admission } });
    expect(recognisePlainRequest(text)).toBeDefined();
    agreesOnEveryChange(text, requestFormat);
  });

  function agreesOnEveryChange(text, format) {
    for (let at = 0; at <= text.length; at++) {
      for (const character of ['', 'A', '0', '9', ' ', '"', '\\', '\n', '\u007f', 'é']) {
        agrees(text.slice(0, at) + character + text.slice(at), format);
        agrees(text.slice(0, at) + character + text.slice(at + 1), format);
      }
    }
  }
});

test('every error from every parser has a message of at most 256 bytes, and no payload or key', () => {
  const kinds = new Set();
  function check(work: () => unknown) {
    const { error } = attempt(work);
    if (error === undefined) return;
    kinds.add(error.kind);
    expect(Buffer.byteLength(error.message)).toBeLessThanOrEqual(256);
    const shown = inspect(error, { showHidden: true, depth: Infinity });
    expect(shown).not.toMatch(new RegExp(`${SECRET.slice(0, 4)}|200,\\s+201|c8 ?c9 ?ca`));
  }

  fc.assert(
    fc.property(
      exchanges,
      damage,
      fc.uint8Array({ maxLength: 70 }),
      ({ request, response }, change, noise) => {
        const requestBytes = toBytes(change(write(request)));
        const answer = change(responseText(response));
        const requestFrame = sealFrame(requestBytes, { key, direction: 'request' });
        const responseFrame = sealFrame(toBytes(answer), { key, direction: 'response' });
        const stray = { [request.input]: request.input };

        for (const bytes of [requestBytes, toBytes(answer), toBytes(request.input), noise]) {
          check(() => decodeRequest(bytes, { now }));
          check(() => decodeResponse(bytes, request, { now }));
        }
        for (const frame of [
          requestFrame,
          responseFrame,
          requestFrame.subarray(0, -1),
          requestBytes,
          noise,
        ]) {
          check(() => frameLength(frame.subarray(0, 12), { direction: 'request' }));
          check(() => openFrame(frame, { key, direction: 'request' }));
          check(() => acceptSession(scope).accept(frame, { now }));
          check(() => openSession(scope).receive(frame, { now }));
        }
        check(() => encodeRequest({ ...request, ...stray }));
        check(() => encodeResponse({ ...response, request_digest: request.input }, request));
        check(() => acceptSession({ ...scope, admitted: stray }));
      },
    ),
  );
  expect(kinds.size).toBeGreaterThanOrEqual(7);
});
