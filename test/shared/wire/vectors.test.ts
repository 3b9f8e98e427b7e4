import { xchacha20poly1305 } from '@noble/ciphers/chacha.js';
import {
  acceptSession,
  decodeRequest,
  decodeResponse,
  encodeRequest,
  encodeResponse,
  frameLength,
  openFrame,
  profiles,
  requestDigest,
  sealFrame,
} from 'peerward/wire';
import { describe, expect, test } from 'vitest';
import {
  attempt,
  fromBase64,
  fromHex,
  readVectorFile,
  readVectors,
  refusal,
  toBytes,
  toText,
} from './support.js';

function split(name: string) {
  const vectors = readVectors(name);
  const accepted = vectors.filter((vector) => vector.accept);
  const refused = vectors.filter((vector) => !vector.accept);
  test('there are cases of both kinds', () => {
    expect(Math.min(accepted.length, refused.length)).toBeGreaterThan(10);
  });
  return { accepted, refused };
}

test('the profiles are those of the protocol, and cannot be changed', () => {
  expect(profiles).toEqual(JSON.parse(readVectorFile('profiles.json')));
  expect([profiles, ...Object.values(profiles)].every(Object.isFrozen)).toBe(true);
});

describe('requests', () => {
  const { accepted, refused } = split('requests');
  const decode = (vector) =>
    decodeRequest(fromBase64(vector.bytes_b64), {
      now: vector.now_unix_ms,
      profile: profiles[vector.profile],
    });

  test.each(accepted)('accepts $name', (vector) => {
    const request = decode(vector);
    const options = { profile: profiles[vector.profile] };
    expect(toText(encodeRequest(request, options))).toBe(toText(fromBase64(vector.canonical_b64)));
    expect(requestDigest(request, options)).toBe(vector.digest);
  });

  test.each(refused)('refuses $name', (vector) => {
    expect(() => decode(vector)).toThrow(refusal('InvalidRequest'));
  });
});

describe('responses', () => {
  const { accepted, refused } = split('responses');

  function load(vector) {
    const profile = profiles[vector.profile];
    const requestBytes = fromBase64(vector.request_b64);
    const deadline = JSON.parse(toText(requestBytes)).deadline_unix_ms;
    const request = decodeRequest(requestBytes, { now: deadline - 1, profile });
    return { bytes: fromBase64(vector.bytes_b64), request, profile };
  }

  test.each(accepted)('accepts $name', (vector) => {
    const { bytes, request, profile } = load(vector);
    const canonical = toText(fromBase64(vector.canonical_b64));
    const response = decodeResponse(bytes, request, { now: vector.now_unix_ms, profile });
    expect(response.request_digest).toBe(vector.digest);
    expect(toText(encodeResponse(response, request, { profile }))).toBe(canonical);
  });

  test.each(refused)('refuses $name', (vector) => {
    const { bytes, request, profile } = load(vector);
    const decodeAt = (now) => decodeResponse(bytes, request, { now, profile });
    expect(() => decodeAt(vector.now_unix_ms)).toThrow(refusal('InvalidResponse'));
  });
});

describe('frames', () => {
  const { accepted, refused } = split('frames');
  const optionsOf = ({ key_hex, direction, profile }) => ({
    key: fromHex(key_hex),
    direction,
    profile: profiles[profile],
  });

  test.each(accepted)('opens and seals $name', (vector) => {
    const { key, direction, profile } = optionsOf(vector);
    const frame = fromBase64(vector.frame_b64);
    const payload = fromBase64(vector.payload_b64);
    expect(openFrame(frame, { key, direction, profile })).toEqual(payload);
    expect(frameLength(frame.subarray(0, 12), { direction, profile })).toBe(frame.length);

    // The nonce cannot be chosen, so the frame is compared with one made directly under the nonce it drew.
    const header = frame.subarray(0, 12);
    const associated = Buffer.concat([header, toBytes(`${direction}\0`)]);
    const sealUnder = (nonce) =>
      Buffer.concat([header, nonce, xchacha20poly1305(key, nonce, associated).encrypt(payload)]);
    const sealed = sealFrame(payload, { key, direction, profile });
    expect(sealUnder(fromHex(vector.nonce_hex)).equals(frame)).toBe(true);
    expect(sealUnder(sealed.subarray(12, 36)).equals(sealed)).toBe(true);
  });

  test.each(refused)('refuses $name', (vector) => {
    expect(() => openFrame(fromBase64(vector.frame_b64), optionsOf(vector))).toThrow(refusal(vector.error));
  });
});

describe('sessions', () => {
  const vectors = readVectors('sessions');
  const start = ({ key_hex, session_id, admitted, profile }) =>
    acceptSession({ key: fromHex(key_hex), sessionId: session_id, admitted, profile: profiles[profile] });

  test('there are steps to check', () => {
    expect(vectors.flatMap((vector) => vector.steps).length).toBeGreaterThan(50);
  });

  test.each(vectors.filter((vector) => !vector.open))('refuses $name', (vector) => {
    expect(() => start(vector)).toThrow(refusal(vector.error));
  });

  test.each(vectors.filter((vector) => vector.open))('follows $name', (vector) => {
    const session = start(vector);
    const outcomes = vector.steps.map(({ frame_b64, now_unix_ms }) => {
      const { value, error } = attempt(() => session.accept(fromBase64(frame_b64), { now: now_unix_ms }));
      const outcome = value
        ? { accept: true, sequence: Number(value.request.sequence), digest: value.digest }
        : { accept: false, error: error.kind, frame_error: error.cause?.kind };
      return { frame_b64, now_unix_ms, ...outcome };
    });
    expect(outcomes).toEqual(vector.steps);
  });
});
