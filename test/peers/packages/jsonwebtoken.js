import { generateKeyPairSync } from 'node:crypto';
import jwt from 'jsonwebtoken';

function failureOf(verify) {
  try {
    return verify();
  } catch ({ name, message }) {
    return [name, message];
  }
}

export async function answer() {
  const claims = { sub: 'ann', iat: 1000 };
  const token = jwt.sign(claims, 'secret', { expiresIn: '2h' });
  const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signed = jwt.sign(claims, privateKey.export({ type: 'pkcs8', format: 'pem' }), {
    algorithm: 'ES256',
  });
  return [
    [token, jwt.decode(token, { complete: true }), jwt.verify(token, 'secret', { clockTimestamp: 2000 })],
    [failureOf(() => jwt.verify(token, 'secret')), failureOf(() => jwt.verify(token, 'other'))],
    jwt.verify(signed, publicKey.export({ type: 'spki', format: 'pem' })),
    await new Promise((resolve) => jwt.sign(claims, 'secret', (error, value) => resolve(error ?? value))),
  ];
}

const early = await answer();

export const atTopLevel = () => early;
