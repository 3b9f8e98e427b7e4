import * as jose from 'jose';

const SECRET = new TextEncoder().encode('0123456789abcdef0123456789abcdef');

const sign = (alg, key) =>
  new jose.SignJWT({ sub: 'ann' }).setProtectedHeader({ alg }).setIssuedAt(1000).sign(key);

async function roundTrip(alg) {
  const { privateKey, publicKey } = await jose.generateKeyPair(alg, { extractable: true });
  const token = await sign(alg, await jose.importPKCS8(await jose.exportPKCS8(privateKey), alg));
  const keys = jose.createLocalJWKSet({ keys: [await jose.exportJWK(publicKey)] });
  return jose.jwtVerify(token, keys).then(({ payload }) => payload);
}

export async function answer() {
  const token = await sign('HS256', SECRET);
  const sealed = await new jose.EncryptJWT({ n: 1 })
    .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
    .encrypt(SECRET);
  return [
    token,
    await jose.jwtVerify(token, new Uint8Array(32)).catch((error) => error.code),
    (await jose.jwtDecrypt(sealed, SECRET)).payload,
    [await roundTrip('ES256'), await roundTrip('EdDSA'), await roundTrip('RS256')],
  ];
}

const early = await answer();

export const atTopLevel = () => early;
