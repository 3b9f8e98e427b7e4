import { generateKeyPairSync } from 'node:crypto';
import { createHost } from 'peerward';
import { afterAll } from 'vitest';
import { peerFile } from '../../../support/hosts.js';

const LIMITS = { timeoutMs: 60_000, memoryMb: 128 };

export function encodedPair(type, options = {}) {
  const publicKeyEncoding = { format: 'der', type: 'spki' };
  const privateKeyEncoding = { format: 'der', type: 'pkcs8' };
  const pair = generateKeyPairSync(type, { ...options, publicKeyEncoding, privateKeyEncoding });
  return { pkcs8: new Uint8Array(pair.privateKey), spki: new Uint8Array(pair.publicKey) };
}

/** A pair of each kind, made by Node. */
export function makeKeys() {
  const restrictions = { hashAlgorithm: 'sha384', mgf1HashAlgorithm: 'sha256', saltLength: 20 };
  const curves = ['P-256', 'P-384', 'P-521', 'secp256k1'];
  return {
    rsa: encodedPair('rsa', { modulusLength: 2048 }),
    'rsa-1025': encodedPair('rsa', { modulusLength: 1025 }),
    'rsa-pss': encodedPair('rsa-pss', { modulusLength: 1024, ...restrictions }),
    ...Object.fromEntries(curves.map((namedCurve) => [namedCurve, encodedPair('ec', { namedCurve })])),
    ...Object.fromEntries(['ed25519', 'ed448', 'x25519', 'x448'].map((type) => [type, encodedPair(type)])),
  };
}

/** Gives a function that calls an operation of a peer. The peer is loaded once, for the enclosing `describe`. */
export function callerOf(name, options) {
  const host = createHost({ workers: 1 });
  afterAll(() => host.close());
  let loading;
  return async (operation, input) => {
    const peer = await (loading ??= host.load(peerFile(`crypto/${name}`), { limits: LIMITS, ...options }));
    return (await peer.call(operation, input)).value;
  };
}
