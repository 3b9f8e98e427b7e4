// Tokens of jose and jsonwebtoken. `keys` are made by the test.
import { createPrivateKey, createPublicKey } from 'node:crypto';
import * as jose from 'jose';
import jwt from 'jsonwebtoken';
import { bytes } from './outcomes.js';

const SECRET = 'a secret of thirty-two characters';
const claims = { sub: 'ada' };

function pemPair({ pkcs8 }) {
  const key = createPrivateKey({ key: pkcs8, format: 'der', type: 'pkcs8' });
  return [
    key.export({ format: 'pem', type: 'pkcs8' }),
    createPublicKey(key).export({ format: 'pem', type: 'spki' }),
  ];
}

async function josePair(encoded, alg) {
  if (!encoded) return [bytes(32), bytes(32)];
  const [secret, known] = pemPair(encoded);
  const jwk = await jose.exportJWK(await jose.importSPKI(known, alg));
  return [await jose.importPKCS8(secret, alg), await jose.importJWK(jwk, alg)];
}

/** By name: how to issue a token, and how to read its subject. */
function schemes(keys) {
  const all = {};
  const signing = { HS256: '', RS256: 'rsa', PS384: 'rsa', ES256: 'P-256', ES384: 'P-384', ES512: 'P-521' };
  for (const [algorithm, kind] of Object.entries(signing)) {
    const [secret, known] = kind ? pemPair(keys[kind]) : [SECRET, SECRET];
    all[`jsonwebtoken ${algorithm}`] = [
      () => jwt.sign(claims, secret, { algorithm, expiresIn: '1h' }),
      (token) => jwt.verify(token, known, { algorithms: [algorithm] }).sub,
    ];
  }
  for (const [alg, kind] of Object.entries({ ...signing, EdDSA: 'ed25519' })) {
    all[`jose ${alg}`] = [
      async () =>
        new jose.SignJWT(claims)
          .setProtectedHeader({ alg })
          .setExpirationTime('1h')
          .sign((await josePair(keys[kind], alg))[0]),
      async (token) => (await jose.jwtVerify(token, (await josePair(keys[kind], alg))[1])).payload.sub,
    ];
  }
  const encrypting = [
    ['dir', 'A256GCM'],
    ['dir', 'A128CBC-HS256'],
    ['A256KW', 'A128GCM'],
    ['A256GCMKW', 'A256CBC-HS512'],
    ['PBES2-HS256+A128KW', 'A128GCM'],
    ['RSA-OAEP-256', 'A256GCM', 'rsa'],
    ['ECDH-ES', 'A256GCM', 'x25519'],
    ['ECDH-ES+A128KW', 'A192GCM', 'P-256'],
  ];
  for (const [alg, enc, kind] of encrypting) {
    const options = { keyManagementAlgorithms: [alg] };
    all[`jose ${alg} ${enc}`] = [
      async () =>
        new jose.EncryptJWT(claims)
          .setProtectedHeader({ alg, enc })
          .encrypt((await josePair(keys[kind], alg))[1]),
      async (token) =>
        (await jose.jwtDecrypt(token, (await josePair(keys[kind], alg))[0], options)).payload.sub,
    ];
  }
  return Object.entries(all);
}

export async function issue(keys) {
  const tokens = {};
  for (const [name, [make]] of schemes(keys)) tokens[name] = await make();
  return tokens;
}

/** Reads each token, and then a copy with one character of its signature changed. */
export async function accept({ keys, tokens }) {
  const results = {};
  for (const [name, [, read]] of schemes(keys)) {
    const token = tokens[name];
    const forged = token.slice(0, -6) + (token.at(-6) === 'a' ? 'b' : 'a') + token.slice(-5);
    results[name] = [await read(token), await (async () => read(forged))().catch(() => 'refused')];
  }
  return results;
}
