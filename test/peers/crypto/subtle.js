// Web Crypto. `keys` are made by the test, as SPKI and PKCS #8.
import { bytes, hex, outcomes } from './outcomes.js';

const { subtle } = crypto;
const HASHES = ['SHA-1', 'SHA-256', 'SHA-384', 'SHA-512'];
const message = bytes(100);
const secret = (length, algorithm, usages, extractable = true) =>
  subtle.importKey('raw', bytes(length), algorithm, extractable, usages);
const aes = (name, length = 32) => secret(length, name, ['encrypt', 'decrypt', 'wrapKey', 'unwrapKey']);
const hmac = (hash = 'SHA-256') => secret(40, { name: 'HMAC', hash }, ['sign', 'verify']);
const base = (name) => secret(9, name, ['deriveBits', 'deriveKey'], false);
const gcm = { name: 'AES-GCM', iv: bytes(12) };
const hkdf = { name: 'HKDF', hash: 'SHA-256', salt: bytes(8), info: bytes(3) };
const pbkdf2 = { name: 'PBKDF2', hash: 'SHA-256', salt: bytes(8), iterations: 10 };

const SIGN = [['sign'], ['verify']];
const AGREE = [['deriveKey', 'deriveBits'], []];
const PAIRS = [
  ['rsa', { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' }, ...SIGN],
  ['rsa', { name: 'RSA-PSS', hash: 'SHA-384', saltLength: 48 }, ...SIGN],
  ['rsa', { name: 'RSA-PSS', hash: 'SHA-1', saltLength: 0 }, ...SIGN],
  ['rsa', { name: 'RSA-OAEP', hash: 'SHA-1' }, ['decrypt'], ['encrypt']],
  ['rsa', { name: 'RSA-OAEP', hash: 'SHA-512', label: bytes(5) }, ['decrypt'], ['encrypt']],
  ['P-256', { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-512' }, ...SIGN],
  ['P-384', { name: 'ECDSA', namedCurve: 'P-384', hash: 'SHA-1' }, ...SIGN],
  ['P-521', { name: 'ECDSA', namedCurve: 'P-521', hash: 'SHA-512' }, ...SIGN],
  ['P-256', { name: 'ECDH', namedCurve: 'P-256' }, ...AGREE],
  ['ed25519', { name: 'Ed25519' }, ...SIGN],
  ['x25519', { name: 'X25519' }, ...AGREE],
];

async function importPair({ pkcs8, spki }, [, algorithm, ofPrivate, ofPublic]) {
  return {
    privateKey: await subtle.importKey('pkcs8', pkcs8, algorithm, true, ofPrivate),
    publicKey: await subtle.importKey('spki', spki, algorithm, true, ofPublic),
  };
}

async function roundTrip(algorithm, length = 32, data = message) {
  const key = await aes(algorithm.name, length);
  const sealed = await subtle.encrypt(algorithm, key, data);
  return [sealed, await subtle.decrypt(algorithm, key, sealed)];
}

function secretCases() {
  const cases = {};
  for (const hash of HASHES) {
    cases[hash] = () => subtle.digest({ name: hash.toLowerCase() }, new DataView(message.buffer, 3, 50));
    cases[`HMAC ${hash}`] = async () => {
      const key = await hmac(hash);
      const signature = await subtle.sign('HMAC', key, message);
      const checks = [signature, signature.slice(1), bytes(signature.byteLength)];
      const verdicts = await Promise.all(checks.map((each) => subtle.verify('HMAC', key, each, message)));
      return [key, signature, verdicts, await subtle.exportKey('jwk', key)];
    };
    cases[`new HMAC ${hash}`] = () => subtle.generateKey({ name: 'HMAC', hash }, false, ['sign']);
    cases[`HKDF ${hash}`] = async () => subtle.deriveBits({ ...hkdf, hash }, await base('HKDF'), 1024);
    cases[`PBKDF2 ${hash}`] = async () => subtle.deriveBits({ ...pbkdf2, hash }, await base('PBKDF2'), 600);
  }
  for (const length of [16, 24, 32]) {
    cases[`GCM ${length}`] = () =>
      roundTrip({ ...gcm, additionalData: bytes(length + 1), tagLength: 96 }, length);
    cases[`CBC ${length}`] = () => roundTrip({ name: 'AES-CBC', iv: bytes(16) }, length, bytes(length));
    cases[`CTR ${length}`] = () => roundTrip({ name: 'AES-CTR', counter: bytes(16), length: 64 }, length);
    cases[`AES JWK ${length}`] = async () => {
      const jwk = await subtle.exportKey('jwk', await secret(length, 'AES-CBC', ['encrypt']));
      return [
        jwk,
        await subtle.exportKey('raw', await subtle.importKey('jwk', jwk, 'AES-CBC', true, ['encrypt'])),
      ];
    };
  }
  const wrappings = { 'AES-KW': { name: 'AES-KW' }, 'AES-GCM': gcm };
  for (const [name, algorithm] of Object.entries(wrappings)) {
    for (const format of ['raw', 'jwk']) {
      cases[`wrap ${name} ${format}`] = async () => {
        const wrapper = await secret(16, name, ['wrapKey', 'unwrapKey']);
        const wrapped = await subtle.wrapKey(format, await aes('AES-CTR'), wrapper, algorithm);
        const key = await subtle.unwrapKey(format, wrapped, wrapper, algorithm, 'AES-CTR', true, ['decrypt']);
        return [format === 'raw' ? wrapped : wrapped.byteLength, key, await subtle.exportKey('raw', key)];
      };
    }
  }
  const derived = async (algorithm, type, usage) => {
    const key = await subtle.deriveKey(algorithm, await base(algorithm.name), type, true, [usage]);
    return [key, await subtle.exportKey('raw', key)];
  };
  return {
    ...cases,
    'empty digest': () => subtle.digest('SHA-256', new ArrayBuffer(0)),
    'empty GCM': () => roundTrip(gcm, 16, bytes(0)),
    'empty CBC': () => roundTrip({ name: 'AES-CBC', iv: bytes(16) }, 16, bytes(0)),
    'GCM with a long IV': () => roundTrip({ name: 'AES-GCM', iv: bytes(60) }),
    'a counter that wraps': () => roundTrip({ name: 'AES-CTR', counter: bytes(16).fill(254), length: 3 }),
    'derived AES key': () => derived(pbkdf2, { name: 'AES-GCM', length: 192 }, 'encrypt'),
    'derived HMAC key': () => derived(hkdf, { name: 'HMAC', hash: 'SHA-384' }, 'sign'),
    'slow PBKDF2': async () =>
      subtle.deriveBits({ ...pbkdf2, iterations: 150_000 }, await base('PBKDF2'), 256),
    'an empty password': async () =>
      subtle.deriveBits(pbkdf2, await secret(0, 'PBKDF2', ['deriveBits'], false), 256),
    'new AES key': () => subtle.generateKey({ name: 'aes-kw', length: 128 }, true, ['wrapKey', 'wrapKey']),
    'data changed after the call': async () => {
      const data = bytes(8);
      const pending = [
        subtle.digest('SHA-1', data),
        subtle.importKey('raw', data, hkdf, false, ['deriveBits']),
      ];
      data.fill(0);
      return [await pending[0], await subtle.deriveBits(hkdf, await pending[1], 64)];
    },
    classes: async () => [
      crypto instanceof Crypto,
      subtle instanceof SubtleCrypto && subtle === crypto.subtle,
      (await hmac()) instanceof CryptoKey,
      [crypto, subtle, await hmac()].map(String),
      JSON.stringify(await hmac()),
    ],
  };
}

function pairCases(keys) {
  const cases = {};
  for (const [index, pair] of PAIRS.entries()) {
    const [kind, algorithm] = pair;
    for (const type of ['privateKey', 'publicKey']) {
      for (const format of ['jwk', type === 'privateKey' ? 'pkcs8' : 'spki', 'raw']) {
        if (format === 'raw' && (kind === 'rsa' || type === 'privateKey')) continue;
        cases[`${index} ${algorithm.name} ${type} ${format}`] = async () => {
          const key = (await importPair(keys[kind], pair))[type];
          const exported = await subtle.exportKey(format, key);
          const again = await subtle.importKey(
            format,
            format === 'jwk' ? { ...exported, kid: 'a', x5c: [] } : exported,
            algorithm,
            true,
            key.usages,
          );
          // Only later versions of Node give an EdDSA key an `alg`.
          const { alg, ...jwk } = await subtle.exportKey('jwk', again);
          return [again, jwk, kind === 'ed25519' || alg, format === 'jwk' || exported];
        };
      }
    }
    if (!pair[2].includes('deriveBits')) continue;
    cases[`${algorithm.name} agreement`] = async () => {
      const { privateKey, publicKey } = await importPair(keys[kind], pair);
      const agreement = { name: algorithm.name, public: publicKey };
      const key = await subtle.deriveKey(agreement, privateKey, 'HKDF', false, ['deriveBits']);
      const bits = await Promise.all(
        [null, 128].map((length) => subtle.deriveBits(agreement, privateKey, length)),
      );
      return [bits, await subtle.deriveBits(hkdf, key, 64)];
    };
  }
  return cases;
}

function mistakes(keys) {
  const [rs256, , , oaep, , es256, , , ecdh] = PAIRS;
  const pair = (entry) => importPair(keys[entry[0]], entry);
  const withJwk = async (changes, usages = ['verify']) => {
    const jwk = await subtle.exportKey('jwk', (await pair(es256)).publicKey);
    return subtle.importKey('jwk', { ...jwk, ...changes }, es256[1], true, usages);
  };
  const encrypt = async (algorithm, data = message) =>
    subtle.encrypt(algorithm, await aes(algorithm.name), data);
  const decrypt = async (algorithm, data) => subtle.decrypt(algorithm, await aes(algorithm.name), data);
  const bits = async (algorithm, length) => subtle.deriveBits(algorithm, await base(algorithm.name), length);
  return {
    'new CryptoKey': () => new CryptoKey(),
    'new SubtleCrypto': () => new SubtleCrypto(),
    'too few arguments': () => subtle.digest('SHA-256'),
    'unknown hash': () => subtle.digest('MD5', message),
    'text as data': () => subtle.digest('SHA-256', 'text'),
    'no name': () => subtle.digest({}, message),
    'no hash': () => secret(8, 'HMAC', ['sign']),
    'no IV': () => encrypt({ name: 'AES-GCM' }),
    'no key': () => subtle.sign('HMAC', {}, message),
    'unknown format': () => subtle.importKey('pem', message, 'AES-GCM', true, ['encrypt']),
    'unknown usage': () => secret(16, 'AES-GCM', ['eat']),
    'unsuited usage': () => secret(16, 'AES-GCM', ['sign']),
    'no usages': () => secret(16, 'AES-GCM', []),
    'odd AES key': () => aes('AES-GCM', 17),
    'odd new AES key': () => subtle.generateKey({ name: 'AES-GCM', length: 100 }, true, ['encrypt']),
    'empty HMAC key': () => secret(0, { name: 'HMAC', hash: 'SHA-1' }, ['sign']),
    'wrong HMAC length': () => secret(8, { name: 'HMAC', hash: 'SHA-1', length: 128 }, ['sign']),
    'extractable password': () => secret(8, 'PBKDF2', ['deriveBits']),
    'generating a password': () => subtle.generateKey('PBKDF2', false, ['deriveBits']),
    'a pair with no private usage': () => subtle.generateKey(es256[1], true, ['verify']),
    'unknown curve': () => subtle.generateKey({ name: 'ECDSA', namedCurve: 'P-1' }, true, ['sign']),
    'not extractable': async () => subtle.exportKey('raw', await secret(16, 'AES-GCM', ['encrypt'], false)),
    'wrapping what is not extractable': async () =>
      subtle.wrapKey('raw', await secret(16, 'AES-GCM', ['encrypt'], false), await aes('AES-GCM'), gcm),
    'a usage that the key lacks': async () =>
      subtle.decrypt(gcm, await secret(16, gcm, ['encrypt']), message),
    "another algorithm's key": async () => subtle.encrypt(gcm, await aes('AES-CBC'), message),
    'signing with a public key': async () => subtle.sign(rs256[1], (await pair(rs256)).publicKey, message),
    'short CBC IV': () => encrypt({ name: 'AES-CBC', iv: bytes(15) }),
    'short GCM IV': () => encrypt({ name: 'AES-GCM', iv: bytes(8) }),
    'odd tag length': () => encrypt({ ...gcm, tagLength: 8 }),
    'a counter that repeats': () => encrypt({ name: 'AES-CTR', counter: bytes(16), length: 2 }),
    'forged GCM': () => decrypt(gcm, message),
    'short GCM': () => decrypt(gcm, bytes(15)),
    'bad padding': () => decrypt({ name: 'AES-CBC', iv: bytes(16) }, bytes(32)),
    'forged wrapping': async () =>
      subtle.unwrapKey('raw', bytes(24), await secret(16, 'AES-KW', ['unwrapKey']), 'AES-KW', gcm, true, [
        'encrypt',
      ]),
    'long OAEP message': async () => subtle.encrypt(oaep[1], (await pair(oaep)).publicKey, bytes(250)),
    'forged OAEP': async () => subtle.decrypt(oaep[1], (await pair(oaep)).privateKey, bytes(256)),
    'odd bit count': () => bits(hkdf, 12),
    'no bit count': () => bits(pbkdf2, null),
    'too many bits': () => bits(hkdf, 256 * 256),
    'no iterations': () => bits({ ...pbkdf2, iterations: 0 }, 256),
    'agreeing with a private key': async () => {
      const { privateKey } = await pair(ecdh);
      return subtle.deriveBits({ name: 'ECDH', public: privateKey }, privateKey, 8);
    },
    'agreeing on too many bits': async () => {
      const { privateKey, publicKey } = await pair(ecdh);
      return subtle.deriveBits({ name: 'ECDH', public: publicKey }, privateKey, 264);
    },
    'junk as SPKI': () => subtle.importKey('spki', message, rs256[1], true, ['verify']),
    'PKCS #8 as SPKI': () => subtle.importKey('spki', keys.rsa.pkcs8, rs256[1], true, ['verify']),
    'another type of key': () => subtle.importKey('spki', keys.rsa.spki, es256[1], true, ['verify']),
    'another curve': () => subtle.importKey('spki', keys['P-384'].spki, es256[1], true, ['verify']),
    'a point off the curve': () => subtle.importKey('raw', bytes(65, 4), es256[1], true, ['verify']),
    'raw RSA': () => subtle.importKey('raw', message, rs256[1], true, ['verify']),
    'JWK kty': () => withJwk({ kty: 'RSA' }),
    'JWK crv': () => withJwk({ crv: 'P-384' }),
    'JWK alg': () => withJwk({ alg: 'ES384' }),
    'JWK use': () => withJwk({ use: 'enc' }),
    'JWK ext': () => withJwk({ ext: false }),
    'JWK key_ops': () => withJwk({ key_ops: ['sign'] }),
    'JWK usage': () => withJwk({}, ['sign']),
    'JWK point': () => withJwk({ y: 'AQ' }),
  };
}

export const answers = async (keys) => ({
  results: await outcomes({ ...secretCases(), ...pairCases(keys) }),
  mistakes: await outcomes(mistakes(keys)),
});

/** Signs or encrypts with each algorithm, under the test's keys and under new ones. */
export async function produce(keys) {
  const products = [];
  for (const [index, entry] of PAIRS.entries()) {
    const [kind, algorithm, ofPrivate, ofPublic] = entry;
    if (ofPublic.length === 0) continue;
    const sizes = { modulusLength: 1024, publicExponent: Uint8Array.of(1, 0, 1) };
    const { privateKey, publicKey } =
      kind === 'rsa' && index > 0
        ? await importPair(keys.rsa, entry)
        : await subtle.generateKey({ ...algorithm, ...sizes }, true, [...ofPrivate, ...ofPublic]);
    const output = await (ofPrivate[0] === 'sign'
      ? subtle.sign(algorithm, privateKey, message)
      : subtle.encrypt(algorithm, publicKey, message));
    const exported = [subtle.exportKey('pkcs8', privateKey), subtle.exportKey('spki', publicKey), output];
    const [pkcs8, spki, product] = (await Promise.all(exported)).map((each) => new Uint8Array(each));
    products.push({ index, pkcs8, spki, product });
  }
  return products;
}

/** Says of each product whether it is accepted, and no altered one is. */
export async function accept(products) {
  const verdicts = [];
  for (const { index, product, ...encoded } of products) {
    const [, algorithm, [usage]] = PAIRS[index];
    const { privateKey, publicKey } = await importPair(encoded, PAIRS[index]);
    const accepts = (candidate) =>
      usage === 'sign'
        ? subtle.verify(algorithm, publicKey, candidate, message)
        : subtle.decrypt(algorithm, privateKey, candidate).then(
            (plain) => hex(plain) === hex(message),
            () => false,
          );
    const altered = product.map((byte, at) => (at === 9 ? byte ^ 1 : byte));
    verdicts.push((await accepts(product)) && !(await accepts(altered)));
  }
  return verdicts;
}
