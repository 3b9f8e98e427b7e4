/**
 * The bridged functions that sign and verify. OpenSSL verifies everything, and makes the signatures that take no
 * random bytes. ECDSA and RSA-PSS take theirs from the run's seed, so that a call replays exactly.
 * @module
 */
import { Buffer } from 'node:buffer';
import { createHash, hkdfSync, sign, verify, type SignKeyObjectInput } from 'node:crypto';
import { aHash, anInteger, fieldsOf, someBytes } from '../../../shared/crypto/inputs.js';
import { maxMessageBytes, RSA_CONSTANTS } from '../../guest/globals/crypto/worker.js';
import type { BridgedFunction, BridgedRun } from '../lazy-modules/definition.js';
import { ecdhWith, EXTRA_SCALAR_BYTES, scalarFrom } from './curves.js';
import * as der from './der.js';
import { loadKey, MAX_KEY_BYTES, type LoadedKey } from './load-key.js';
import { bitLength, toBytes, toNumber } from './numbers.js';
import { checkFactors, signPss, unknownPadding } from './rsa.js';

const { RSA_PKCS1_PADDING, RSA_PKCS1_PSS_PADDING } = RSA_CONSTANTS;

/** OpenSSL's default for RSA and ECDSA. */
const DEFAULT_HASH = 'sha256';

/** OpenSSL gives -1, -2 and -3 a meaning. */
const MIN_SALT_LENGTH = -3;

const NONCE_SEED_BYTES = 32;

/** By Fermat's little theorem, for a prime modulus. */
function invert(value: bigint, modulus: bigint): bigint {
  let result = 1n;
  for (const bit of (modulus - 2n).toString(2)) {
    result = (result * result) % modulus;
    if (bit === '1') result = (result * value) % modulus;
  }
  return result;
}

/**
 * ECDSA, as in FIPS 186-5. Two runs may share a seed, and a nonce that signed two digests would give the key away.
 * So the nonce is derived from the key and the digest as well as from the seed.
 */
function signEcdsa(run: BridgedRun, { curve, scalar }: Required<LoadedKey>['ec'], digest: Buffer): bigint[] {
  const { order, bytes } = curve;
  const z = toNumber(digest) >> BigInt(Math.max(0, digest.length * 8 - bitLength(order)));
  const drawn = bytes + EXTRA_SCALAR_BYTES;
  const context = Buffer.concat([Buffer.from(curve.name), digest]);
  const secrets = Buffer.from(
    hkdfSync('sha512', scalar, run.random.bytes(NONCE_SEED_BYTES), context, 2 * drawn),
  );
  const nonce = scalarFrom(curve, secrets.subarray(0, drawn));
  // The time of BigInt arithmetic depends on the values, so the nonce and the key are multiplied by this first.
  const blind = scalarFrom(curve, secrets.subarray(drawn));

  const point = ecdhWith(curve, toBytes(nonce, bytes)).getPublicKey();
  const r = toNumber(point.subarray(1, 1 + bytes)) % order;
  const blindedSum = (blind * z + ((blind * toNumber(scalar)) % order) * r) % order;
  const s = (invert((blind * nonce) % order, order) * blindedSum) % order;
  return r === 0n || s === 0n ? signEcdsa(run, { curve, scalar }, digest) : [r, s];
}

function readSettings({ object }: LoadedKey, options: unknown): SignKeyObjectInput {
  const { padding, saltLength, dsaEncoding } = fieldsOf(options);
  if (object.asymmetricKeyType === 'ec') {
    return { key: object, dsaEncoding: dsaEncoding === 'ieee-p1363' ? dsaEncoding : 'der' };
  }
  if (object.asymmetricKeyDetails?.modulusLength === undefined) return { key: object };
  const isPssKey = object.asymmetricKeyType === 'rsa-pss';
  const isPss = padding === RSA_PKCS1_PSS_PADDING || (isPssKey && padding === undefined);
  if (!isPss) {
    if (isPssKey || (padding ?? RSA_PKCS1_PADDING) !== RSA_PKCS1_PADDING) throw unknownPadding();
    return { key: object };
  }
  // As on Node, the salt has the length that the key asks for only if the padding is not given.
  const salt = saltLength ?? (padding === undefined ? undefined : RSA_CONSTANTS.RSA_PSS_SALTLEN_MAX_SIGN);
  if (salt === undefined) return { key: object };
  const checked = anInteger(salt, 'saltLength', MIN_SALT_LENGTH, 2 ** 31 - 1);
  return { key: object, padding: RSA_PKCS1_PSS_PADDING, saltLength: checked };
}

function aMessage(data: unknown, { object }: LoadedKey, hash: string | undefined): Uint8Array {
  const ownHash =
    object.asymmetricKeyType === 'ed448' ? 'shake256' : object.asymmetricKeyDetails?.hashAlgorithm;
  return someBytes(data, 'A signed message', maxMessageBytes(hash ?? ownHash));
}

function optionalHash(hash: unknown): string | undefined {
  return hash === undefined ? undefined : aHash(hash);
}

export const SIGNATURE_FUNCTIONS: Record<string, BridgedFunction> = {
  sign(run, encodedKey, hashName, data, options) {
    const key = loadKey(encodedKey);
    const settings = readSettings(key, options);
    const hash = optionalHash(hashName);
    const message = aMessage(data, key, hash);
    if (key.ec) {
      const { bytes } = key.ec.curve;
      const digest = createHash(hash ?? DEFAULT_HASH).update(message);
      const pair = signEcdsa(run, key.ec, digest.digest());
      if (settings.dsaEncoding === 'der') return der.write(der.SEQUENCE, ...pair.map(der.writeInteger));
      return Buffer.concat(pair.map((number) => toBytes(number, bytes)));
    }
    checkFactors(key.factors);
    const isPss = settings.padding === RSA_PKCS1_PSS_PADDING || key.object.asymmetricKeyType === 'rsa-pss';
    if (!isPss) return sign(hash, message, settings);
    const pssHash = aHash(hash ?? key.object.asymmetricKeyDetails?.hashAlgorithm ?? DEFAULT_HASH);
    return signPss(run, key, pssHash, message, settings.saltLength);
  },

  verify(_run, encodedKey, hashName, data, options, signature) {
    if (!(signature instanceof Uint8Array) || signature.length > MAX_KEY_BYTES) return false;
    const key = loadKey(encodedKey);
    const hash = optionalHash(hashName);
    return verify(hash, aMessage(data, key, hash), readSettings(key, options), signature);
  },
};
