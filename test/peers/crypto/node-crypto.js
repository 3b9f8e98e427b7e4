// `node:crypto`. `keys` are made by the test, as SPKI and PKCS #8.
import { Buffer } from 'node:buffer';
import crypto, { createCipheriv, createDecipheriv, createHash, createHmac } from 'node:crypto';
import { Readable, Transform } from 'node:stream';
import { promisify } from 'node:util';
import { bytes, hex, outcomes } from './outcomes.js';

const { constants } = crypto;
const message = Buffer.from(bytes(100));
const HASHES = 'md5 SHA1 sha224 RSA-SHA256 sha-384 sha512 sha512-256 sha3-256 ripemd160 blake2b512 sm3'.split(
  ' ',
);

function pairOf({ pkcs8 }) {
  const privateKey = crypto.createPrivateKey({ key: pkcs8, format: 'der', type: 'pkcs8' });
  return { privateKey, publicKey: crypto.createPublicKey(privateKey) };
}

const pem = (key) => key.export({ format: 'pem', type: key.type === 'private' ? 'pkcs8' : 'spki' });
const gcm = (create, options) => create('aes-128-gcm', bytes(16), bytes(12), options);
const cbc = (create) => create('aes256', crypto.createSecretKey(bytes(32)), bytes(16));
const finished = (cipher) => (cipher.final(), cipher);

function hashCases() {
  const cases = {};
  for (const name of HASHES) {
    cases[name] = () => [
      createHash(name).update('é').update(message).update('00ff', 'hex').digest('base64url'),
      createHmac(name, 'key'.repeat(60))
        .update(new Uint16Array([1, 2]))
        .digest(),
      crypto.hash(name, 'text'),
      crypto.pbkdf2Sync('password', 'salt', 3, 70, name),
      crypto.hkdfSync(name, 'key', '', 'info', 70),
    ];
  }
  return {
    ...cases,
    copy: () => {
      const first = createHash('sha256').update('a');
      return [first.copy().update('b').digest('hex'), first.update('c').digest('latin1')];
    },
    'without new': () => crypto.Hash('md5').update('a').digest('hex'),
    shake: () => createHash('shake256', { outputLength: 5 }).update('a').digest('hex'),
    'empty HMAC key': () => createHmac('sha256', '').digest('hex'),
    'HMAC key object': () => createHmac('sha1', crypto.createSecretKey('00ff', 'hex')).digest('buffer'),
    'a key changed later': () => {
      const key = bytes(4);
      const hmac = createHmac('md5', key).update(key);
      key.fill(0);
      return hmac.digest();
    },
    'listed hashes': () =>
      crypto
        .getHashes()
        // Node 26 lists a few more, which a peer lacks.
        .filter((name) => !/keccak|192/.test(name))
        .map((name) => createHash(name, { outputLength: /shake/.test(name) ? 4 : undefined }).digest('hex')),
    'hash as a stream': () => {
      const hash = createHash('sha1').setEncoding('hex');
      hash.write('ff', 'hex');
      hash.end('é');
      return [hash.read(), hash instanceof Transform, hash instanceof crypto.Hash];
    },
    'piped hash': async () => {
      const hash = Readable.from(['a', 'b']).pipe(createHash('md5'));
      return [await hash.toArray(), hash.digest('hex')];
    },
    'piped cipher': async () =>
      String(
        Buffer.concat(
          await Readable.from(['é'.repeat(20), 'b'])
            .pipe(cbc(createCipheriv))
            .pipe(cbc(createDecipheriv))
            .toArray(),
        ),
      ),
    scrypt: async () => [
      crypto.scryptSync('password', 'salt', 24),
      await promisify(crypto.scrypt)('password', 'salt', 24, { cost: 16, r: 2, p: 3 }),
      await promisify(crypto.scrypt)('password', 'salt', 24, { p: 2 }),
    ],
    'PBKDF2 with a callback': () => promisify(crypto.pbkdf2)('password', 'salt', 80_000, 64, 'sha512'),
    'HKDF with a callback': () => promisify(crypto.hkdf)('sha256', '', 'salt', '', 8),
    'random values': async () => [
      crypto.randomBytes(70_000).subarray(-16).some(Boolean),
      Buffer.isBuffer(await promisify(crypto.randomBytes)(3)),
      [...new Set(Array.from({ length: 200 }, () => crypto.randomInt(-2, 3)))].sort(),
      (await promisify(crypto.randomInt)(1)) + crypto.randomUUID().length,
      Array.from(crypto.randomFillSync(new BigInt64Array(4), 1, 2), Boolean),
      Array.from(await promisify(crypto.randomFill)(new BigInt64Array(2), 1), Boolean),
      crypto.generateKeySync('hmac', { length: 70 }).symmetricKeySize,
    ],
    timingSafeEqual: () => [bytes(3), bytes(3, 2)].map((other) => crypto.timingSafeEqual(bytes(3), other)),
    webcrypto: () => [crypto.webcrypto === globalThis.crypto, crypto.subtle === globalThis.crypto.subtle],
    'text in and out': () => {
      const [cipher, decipher] = [gcm(createCipheriv), gcm(createDecipheriv)];
      const parts = [
        cipher.update('é', 'utf8', 'base64'),
        cipher.update('€x', 'utf8', 'base64'),
        cipher.final('base64'),
      ];
      decipher.setAuthTag(cipher.getAuthTag().toString('hex'), 'hex');
      return [parts, parts.map((part) => decipher.update(part, 'base64', 'utf8')), decipher.final('utf8')];
    },
    'key wrap': () => {
      const wrapped = createCipheriv('aes128-wrap', bytes(16), bytes(8)).update(bytes(24));
      return [wrapped, createDecipheriv('id-aes128-wrap', bytes(16), bytes(8)).update(wrapped)];
    },
    getCipherInfo: () => ['aes-256-gcm', 'aes128', 'none'].map((name) => crypto.getCipherInfo(name)),
  };
}

function keyCases(keys) {
  const cases = {};
  for (const [kind, encoded] of Object.entries(keys)) {
    const { privateKey, publicKey } = pairOf(encoded);
    const older = { rsa: 'pkcs1', ec: 'sec1' }[privateKey.asymmetricKeyType];
    cases[`${kind} details`] = () =>
      [privateKey, publicKey].map((key) => [
        key.type,
        key.asymmetricKeyType,
        key.asymmetricKeyDetails,
        String(key),
        key.constructor.name,
        key instanceof crypto.KeyObject,
      ]);
    const forms = [{ format: 'pem', type: 'pkcs8' }];
    if (kind !== 'rsa-pss') forms.push({ format: 'jwk' });
    if (older) forms.push({ format: 'pem', type: older }, { format: 'der', type: older });
    for (const form of forms) {
      cases[`${kind} ${form.format} ${form.type}`] = () => {
        const key = privateKey.export(form);
        const derived = crypto.createPublicKey({ key, ...form });
        return [
          key,
          crypto.createPrivateKey({ key, ...form }).equals(privateKey),
          pem(derived),
          derived.equals(publicKey),
        ];
      };
    }
  }
  const rsa = pairOf(keys.rsa);
  const ec = pairOf(keys['P-256']);
  const raw = { padding: constants.RSA_NO_PADDING };
  return {
    ...cases,
    'PKCS #1 public key': () =>
      pem(crypto.createPublicKey(rsa.publicKey.export({ format: 'pem', type: 'pkcs1' }))),
    'PEM among other text': () =>
      pem(crypto.createPublicKey(`note\r\n${pem(ec.publicKey).replaceAll('\n', '\r\n')}more`)),
    'secret key': () => {
      const key = crypto.createSecretKey(bytes(5));
      return [
        key.type,
        key.symmetricKeySize,
        key.export(),
        key.export({ format: 'jwk' }),
        key.asymmetricKeyType,
      ];
    },
    'from a CryptoKey': async () => {
      const key = await crypto.subtle.importKey('pkcs8', keys.ed25519.pkcs8, 'Ed25519', true, ['sign']);
      return pem(crypto.KeyObject.from(key));
    },
    'RSA signature': () => {
      const signer = crypto.createSign('RSA-SHA512');
      signer.write('a');
      signer.end('b');
      const signature = signer.sign(pem(rsa.privateKey), 'hex');
      return [
        signature,
        crypto.createVerify('sha512').update('ab').verify(pem(rsa.privateKey), signature, 'hex'),
      ];
    },
    'EdDSA signatures': () =>
      Promise.all(
        ['ed25519', 'ed448'].map((kind) =>
          promisify(crypto.sign)(null, message, pairOf(keys[kind]).privateKey),
        ),
      ),
    'junk signatures': () =>
      [rsa, ec].flatMap(({ publicKey }) =>
        [0, 70, 20_000].map((length) => crypto.verify('sha256', message, publicKey, bytes(length))),
      ),
    privateEncrypt: () => {
      const sealed = crypto.privateEncrypt(rsa.privateKey, message);
      return [sealed, crypto.publicDecrypt(rsa.publicKey, sealed)];
    },
    'raw RSA': () => crypto.publicEncrypt({ key: rsa.publicKey, ...raw }, bytes(256)),
    diffieHellman: () =>
      ['P-384', 'secp256k1', 'x25519', 'x448'].map((kind) => crypto.diffieHellman(pairOf(keys[kind]))),
    ECDH: () => {
      const [fixed, fresh] = [crypto.createECDH('secp256k1'), crypto.createECDH('secp256k1')];
      fixed.setPrivateKey('00c0ffee', 'hex');
      const point = fixed.getPublicKey('hex', 'compressed');
      const agrees = fixed.computeSecret(fresh.generateKeys()).equals(fresh.computeSecret(point, 'hex'));
      return [agrees, fixed.getPrivateKey(), crypto.ECDH.convertKey(point, 'secp256k1', 'hex', 'base64')];
    },
  };
}

function mistakes(keys) {
  const rsa = pairOf(keys.rsa);
  const ec = pairOf(keys['P-256']);
  return {
    'unknown hash': () => createHash('nope'),
    'unknown HMAC': () => createHmac('nope', 'key'),
    'a number as data': () => createHash('md5').update(1),
    'no HMAC key': () => createHmac('md5'),
    'a second digest': () => [createHash('md5')].map((hash) => [hash.digest(), hash.digest()]),
    'unequal lengths': () => crypto.timingSafeEqual(bytes(1), bytes(2)),
    'comparing text': () => crypto.timingSafeEqual('a', 'a'),
    'negative size': () => crypto.randomBytes(-1),
    'empty range': () => crypto.randomInt(3, 3),
    'no iterations': () => crypto.pbkdf2Sync('a', 'b', 0, 8, 'sha1'),
    'no callback': () => crypto.pbkdf2('a', 'b', 1, 8, 'sha1'),
    'long HKDF': () => crypto.hkdfSync('sha1', 'a', '', '', 6000),
    'unknown cipher': () => createCipheriv('nope', bytes(16), bytes(16)),
    'short key': () => createCipheriv('aes-256-cbc', bytes(16), bytes(16)),
    'short IV': () => createCipheriv('aes-128-cbc', bytes(16), bytes(12)),
    'early tag': () => gcm(createCipheriv).getAuthTag(),
    'odd tag': () => gcm(createDecipheriv).setAuthTag(bytes(5)),
    'a tag of another length': () => gcm(createDecipheriv, { authTagLength: 16 }).setAuthTag(bytes(12)),
    'forged tag': () => gcm(createDecipheriv).setAuthTag(bytes(16)).final(),
    'no tag': () => gcm(createDecipheriv).final(),
    'AAD for CBC': () => cbc(createCipheriv).setAAD(message),
    'update after final': () => finished(cbc(createCipheriv)).update('a'),
    'a second final': () => finished(cbc(createCipheriv)).final(),
    'junk as a key': () => crypto.createPrivateKey('secret'),
    'a public key as private': () => crypto.createPrivateKey(pem(rsa.publicKey)),
    'a number as a key': () => crypto.createPublicKey(1),
    'signing with a public key': () => crypto.sign('sha256', message, rsa.publicKey),
    'signing with no key': () => crypto.createSign('sha256').sign(),
    'a public key for HMAC': () => createHmac('sha256', rsa.publicKey),
    'PKCS #1 for EC': () => ec.privateKey.export({ format: 'pem', type: 'pkcs1' }),
    'no format': () => ec.privateKey.export({}),
    'incomplete JWK': () => crypto.createPublicKey({ key: { kty: 'RSA', n: 'AQAB' }, format: 'jwk' }),
    'long RSA message': () => crypto.publicEncrypt(rsa.publicKey, bytes(250)),
    'long salt': () => crypto.sign('sha256', message, { key: rsa.privateKey, padding: 6, saltLength: 300 }),
    // On Node these leave an error in OpenSSL's queue, which would lend its code to a later cipher's error.
    'odd scrypt cost': () => crypto.scryptSync('a', 'b', 8, { N: 3 }),
    'scrypt past maxmem': () => crypto.scrypt('a', 'b', 8, { N: 2 ** 15 }, () => {}),
    'unknown key type': () => crypto.generateKeyPairSync('nope'),
    'a point off the curve': () => {
      const ecdh = crypto.createECDH('prime256v1');
      ecdh.generateKeys();
      return ecdh.computeSecret(bytes(65, 4));
    },
  };
}

export const answers = async (keys) => ({
  results: await outcomes({ ...hashCases(), ...keyCases(keys) }),
  mistakes: await outcomes(mistakes(keys)),
});

/** Encrypts and decrypts in pieces of these lengths, and gives each step's output. */
function cipherSteps({ name, ivBytes, lengths, aadLengths, isPadded, isForged, fill }) {
  const info = crypto.getCipherInfo(name);
  const isAuthenticated = /gcm|poly/.test(name);
  const iv = bytes(/gcm/.test(name) ? ivBytes : (info.ivLength ?? 0));
  if (fill) iv.fill(255);
  const steps = [];
  const run = (cipher, data) => {
    if (!isPadded) cipher.setAutoPadding(false);
    if (isAuthenticated) for (const length of aadLengths) cipher.setAAD(bytes(length));
    let start = 0;
    const outputs = [...lengths, data.length].map((length) =>
      cipher.update(data.subarray(start, (start += length))),
    );
    steps.push(outputs.map(hex));
    return Buffer.concat([...outputs, cipher.final()]);
  };
  try {
    const cipher = createCipheriv(name, bytes(info.keyLength), iv);
    const sealed = run(cipher, bytes(lengths.reduce((sum, length) => sum + length, 0)));
    const decipher = createDecipheriv(name, bytes(info.keyLength), iv);
    if (isAuthenticated) decipher.setAuthTag(cipher.getAuthTag());
    steps.push(hex(sealed), isAuthenticated && hex(cipher.getAuthTag()));
    if (isForged && sealed.length > 0) sealed[sealed.length - 1] ^= 1;
    steps.push(hex(run(decipher, sealed)));
  } catch (error) {
    steps.push(error.code ?? error.message);
  }
  return steps;
}

export const runCiphers = (cases) => cases.map(cipherSteps);

/** Goes past what one bridged call takes. `extra` moves the end around the last block. */
export function longInputs({ hashes, ciphers, megabytes, extra }) {
  const data = Buffer.alloc(megabytes * 2 ** 20 + extra, bytes(251));
  const digests = hashes.map((name) => {
    const hmac = createHmac(name, bytes(extra * 2));
    for (let start = 0; start < data.length; start += 70_001)
      hmac.update(data.subarray(start, start + 70_001));
    const hash = createHash(name).update(data);
    return [hash.copy().update('more').digest('hex'), hash.digest('hex'), hmac.digest('hex')];
  });
  const sealed = ciphers.map((name) => {
    const { keyLength, ivLength } = crypto.getCipherInfo(name);
    const cipher = createCipheriv(name, bytes(keyLength), bytes(ivLength));
    const isAuthenticated = /gcm|poly/.test(name);
    if (isAuthenticated) cipher.setAAD(data.subarray(0, 300_001));
    const outputs = [cipher.update(data.subarray(0, 5)), cipher.update(data.subarray(5)), cipher.final()];
    return [...outputs, isAuthenticated ? cipher.getAuthTag() : ''].map((output) =>
      crypto.hash('sha1', output),
    );
  });
  return { digests, sealed };
}

const PSS = constants.RSA_PKCS1_PSS_PADDING;
const SIGNATURES = [
  ['rsa', 'sha256', { padding: PSS }],
  ['rsa', 'sha512', { padding: PSS, saltLength: constants.RSA_PSS_SALTLEN_DIGEST }],
  // The encoded message is then a byte shorter than the modulus.
  ['rsa-1025', 'sha1', { padding: PSS, saltLength: 7 }],
  ['rsa-pss', 'sha384', {}],
  ['P-256', 'sha256', {}],
  ['P-384', 'sha512', { dsaEncoding: 'ieee-p1363' }],
  ['P-521', 'sha3-256', {}],
  ['secp256k1', null, {}],
];
const ENCRYPTED_FORMS = [
  { format: 'pem', type: 'pkcs8', cipher: 'aes-256-cbc' },
  { format: 'der', type: 'pkcs8', cipher: 'des3' },
  { format: 'pem', type: 'sec1', cipher: 'aes-192-cbc' },
];
const oaep = { oaepHash: 'sha256', oaepLabel: bytes(3) };

/** Everything that takes random bytes. */
export async function produce(keys) {
  const { publicKey } = pairOf(keys.rsa);
  const privateKeyEncoding = { format: 'pem', type: 'pkcs8' };
  const kinds = [
    ['ed25519'],
    ['ed448'],
    ['ec', { namedCurve: 'P-521' }],
    ['rsa-pss', { modulusLength: 1024 }],
  ];
  const pairs = kinds.map(([type, options]) =>
    promisify(crypto.generateKeyPair)(type, { ...options, privateKeyEncoding }),
  );
  return {
    signatures: SIGNATURES.map(([kind, hash, options]) =>
      crypto.sign(hash, message, { key: pairOf(keys[kind]).privateKey, ...options }),
    ),
    sealed: [{}, oaep, { padding: constants.RSA_PKCS1_PADDING }].map((options) =>
      crypto.publicEncrypt({ key: publicKey, ...options }, message),
    ),
    locked: ENCRYPTED_FORMS.map((form) =>
      pairOf(keys['P-256']).privateKey.export({ ...form, passphrase: 'é' }),
    ),
    generated: (await Promise.all(pairs)).map((pair) => [pair.privateKey, pem(pair.publicKey)]),
  };
}

/** Says of each product whether it is accepted. */
export function accept({ keys, products: { signatures, sealed, locked, generated } }) {
  const { privateKey } = pairOf(keys.rsa);
  const padded = crypto.privateDecrypt({ key: privateKey, padding: constants.RSA_NO_PADDING }, sealed[2]);
  return [
    ...SIGNATURES.map(([kind, hash, options], index) => {
      const key = { key: pairOf(keys[kind]).publicKey, ...options };
      return (
        crypto.verify(hash, message, key, signatures[index]) &&
        !crypto.verify(hash, bytes(1), key, signatures[index])
      );
    }),
    ...[{}, oaep].map((options, index) =>
      crypto.privateDecrypt({ key: privateKey, ...options }, sealed[index]).equals(message),
    ),
    padded.readUInt16BE() === 2 && padded.subarray(padded.indexOf(0, 1) + 1).equals(message),
    ...ENCRYPTED_FORMS.map(({ format, type }, index) =>
      crypto
        .createPrivateKey({ key: locked[index], format, type, passphrase: 'é' })
        .equals(pairOf(keys['P-256']).privateKey),
    ),
    ...generated.map(([secret, known]) =>
      crypto.verify(null, message, known, crypto.sign(null, message, secret)),
    ),
  ];
}

export const publicKeysIn = (certificates) => certificates.map((each) => pem(crypto.createPublicKey(each)));
