/**
 * The elliptic curves that a peer may use, with the bridged functions behind `createECDH`. OpenSSL does all
 * arithmetic on points.
 * @module
 */
import type { Buffer } from 'node:buffer';
import { createECDH, ECDH, type ECDHKeyFormat } from 'node:crypto';
import { CURVE_NAMES, leftOut } from '../../../shared/crypto/algorithms.js';
import { someBytes } from '../../../shared/crypto/inputs.js';
import type { BridgedFunction, BridgedRun } from '../lazy-modules/definition.js';
import { toBytes, toNumber } from './numbers.js';

export interface Curve {
  name: string;
  oid: string;
  /** Of a coordinate, and of a private key. */
  bytes: number;
  order: bigint;
}

export const CURVES: readonly Curve[] = [
  {
    name: 'prime256v1',
    oid: '2a8648ce3d030107',
    bytes: 32,
    order: 0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551n,
  },
  {
    name: 'secp384r1',
    oid: '2b81040022',
    bytes: 48,
    order: (1n << 384n) - 0x389cb27e0bc8d220a7e5f24db74f58851313e695333ad68dn,
  },
  {
    name: 'secp521r1',
    oid: '2b81040023',
    bytes: 66,
    order: (1n << 521n) - 0x5ae79787c40d069948033feb708f65a2fc44a36477663b851449048e16ec79bf7n,
  },
  {
    name: 'secp256k1',
    oid: '2b8104000a',
    bytes: 32,
    order: (1n << 256n) - 0x14551231950b75fc4402da1732fc9bebfn,
  },
];

/** More than a point on any of these curves takes. */
export const MAX_POINT_BYTES = 256;

/** Drawing this many bytes more than the order has makes the bias of a remainder negligible. */
export const EXTRA_SCALAR_BYTES = 16;

export function unknownCurve(): Error {
  return leftOut('This elliptic curve', `use one of ${[...CURVE_NAMES.keys()].join(', ')}, by its name`);
}

export function aCurve(name: unknown): Curve {
  const curve = CURVES.find((each) => each.name === name);
  if (!curve) throw unknownCurve();
  return curve;
}

/** A number from 1 to just under the curve's order. */
export function scalarFrom({ order }: Curve, randomBytes: Uint8Array): bigint {
  return (toNumber(randomBytes) % (order - 1n)) + 1n;
}

export function newPrivateScalar(run: BridgedRun, curve: Curve): Buffer {
  return toBytes(scalarFrom(curve, run.random.bytes(curve.bytes + EXTRA_SCALAR_BYTES)), curve.bytes);
}

/** Throws unless the scalar is in range. */
export function ecdhWith(curve: Curve, scalar: unknown): ECDH {
  const ecdh = createECDH(curve.name);
  ecdh.setPrivateKey(someBytes(scalar, 'A private key', MAX_POINT_BYTES));
  return ecdh;
}

function aPoint(point: unknown): Uint8Array {
  return someBytes(point, 'A public key', MAX_POINT_BYTES);
}

export const CURVE_FUNCTIONS: Record<string, BridgedFunction> = {
  newScalar: (run, curve) => newPrivateScalar(run, aCurve(curve)),
  publicPoint: (_run, curve, scalar) => ecdhWith(aCurve(curve), scalar).getPublicKey(),
  sharedSecret: (_run, curve, scalar, point) => ecdhWith(aCurve(curve), scalar).computeSecret(aPoint(point)),
  convertPoint: (_run, curve, point, format) =>
    ECDH.convertKey(aPoint(point), aCurve(curve).name, undefined, undefined, format as ECDHKeyFormat),
};
