// Uses everything that is random or slow, at the top level and in a call.
import { Buffer } from 'node:buffer';
import crypto from 'node:crypto';
import { promisify } from 'node:util';

const message = Buffer.from('message');
const started = crypto.createHash('sha256').update('top level');
const cipher = crypto.createCipheriv('aes-128-gcm', crypto.randomBytes(16), crypto.randomBytes(12));
cipher.update('a partial block');
const ec = crypto.generateKeyPairSync('ec', { namedCurve: 'P-256' });
const rsa = await promisify(crypto.generateKeyPair)('rsa', { modulusLength: 1024 });

export const goOn = () => [started.update('call').digest('hex'), cipher.update('call', 'utf8', 'hex')];

export async function draw() {
  const fresh = await promisify(crypto.generateKeyPair)('rsa', { modulusLength: 512 });
  const locked = { format: 'pem', type: 'pkcs8', cipher: 'aes128', passphrase: 'a' };
  const values = [
    crypto.sign('sha256', message, ec.privateKey),
    crypto.sign('sha256', message, { key: rsa.privateKey, padding: crypto.constants.RSA_PKCS1_PSS_PADDING }),
    crypto.publicEncrypt(rsa.publicKey, message),
    crypto.publicEncrypt({ key: rsa.publicKey, padding: crypto.constants.RSA_PKCS1_PADDING }, message),
    ec.privateKey.export(locked),
    crypto.generateKeyPairSync('ed25519').publicKey.export({ format: 'jwk' }).x,
    crypto.createECDH('secp384r1').generateKeys(),
    fresh.publicKey.export({ format: 'jwk' }).n,
    await promisify(crypto.pbkdf2)('password', crypto.randomBytes(8), 140_000, 16, 'sha256'),
  ];
  return values.map((value) => value.toString('hex'));
}
