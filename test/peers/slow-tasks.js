const RSA = {
  name: 'RSASSA-PKCS1-v1_5',
  modulusLength: 1024,
  publicExponent: new Uint8Array([1, 0, 1]),
  hash: 'SHA-256',
};

async function newModulus() {
  const { publicKey } = await crypto.subtle.generateKey(RSA, true, ['sign', 'verify']);
  return (await crypto.subtle.exportKey('jwk', publicKey)).n;
}

const madeAtTopLevel = await newModulus();

export const topLevelKey = () => madeAtTopLevel;

export async function bothKeys(input, host) {
  const madeInCall = await newModulus();
  await host.note?.(madeInCall);
  return [madeAtTopLevel, madeInCall];
}

export async function derive({ iterations, times = 1 }) {
  const password = await crypto.subtle.importKey('raw', new Uint8Array(8), 'PBKDF2', false, ['deriveBits']);
  const settings = { name: 'PBKDF2', hash: 'SHA-256', salt: new Uint8Array(8), iterations };
  const keys = Array.from({ length: times }, () => crypto.subtle.deriveBits(settings, password, 256));
  return new Uint8Array((await Promise.all(keys))[0]);
}
