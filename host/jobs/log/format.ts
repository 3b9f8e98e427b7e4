/**
 * The bytes that a store is given: its mark, records and bundles. With a key they are encrypted, and each record is bound
 * to its job and its index, so none can be moved.
 * @module
 */
import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import { PeerwardError } from '../../../shared/errors.js';
import { isRecord } from '../../../shared/options.js';
import type { Entry } from './entries.js';

const FORMAT = 'peerward jobs';
const VERSION = 1;

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

function textOf(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
}

function readMark(bytes: Uint8Array): Record<string, unknown> {
  try {
    const mark: unknown = JSON.parse(textOf(bytes));
    if (isRecord(mark) && mark.format === FORMAT) return mark;
  } catch {
    // It is reported below.
  }
  throw new PeerwardError(
    'ERR_PROTOCOL',
    "the job store's format marker is damaged; restore the store from a backup",
  );
}

/** Turns text into stored bytes and back. `place` says where they belong. */
class Sealer {
  readonly #key: Buffer | undefined;

  constructor(key: Buffer | undefined) {
    this.#key = key;
  }

  seal(text: string, place: string): Buffer {
    if (!this.#key) return Buffer.from(text);
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#key, nonce).setAAD(Buffer.from(place));
    return Buffer.concat([nonce, cipher.update(text, 'utf8'), cipher.final(), cipher.getAuthTag()]);
  }

  open(bytes: Uint8Array, place: string): string {
    if (!this.#key) return textOf(bytes);
    const decipher = createDecipheriv(CIPHER, this.#key, bytes.subarray(0, NONCE_BYTES), {
      authTagLength: TAG_BYTES,
    });
    decipher.setAAD(Buffer.from(place)).setAuthTag(bytes.subarray(-TAG_BYTES));
    const text = decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES));
    decipher.final();
    return text.toString();
  }
}

/** One job's records. Each is a list of entries. The first has no `callId` to be bound to, since it holds that. */
export interface RecordFormat {
  write(entries: Entry[], index: number, callId: string): Buffer;
  /** Throws if the record is damaged. */
  read(bytes: Uint8Array, index: number, callId: string): Entry[];
}

export class StoreFormat {
  readonly #key: Buffer | undefined;

  constructor(key: Uint8Array | undefined) {
    this.#key = key && Buffer.from(key);
  }

  get isEncrypted(): boolean {
    return this.#key !== undefined;
  }

  get mark(): Buffer {
    return Buffer.from(JSON.stringify({ format: FORMAT, version: VERSION, keyCheck: this.#keyCheck }));
  }

  /** Throws unless a store with this mark can be read. */
  checkMark(bytes: Uint8Array): void {
    const { version, keyCheck } = readMark(bytes);
    if (version !== VERSION) {
      const problem = `the job store has format version ${Number(version)}, and this peerward reads version ${VERSION}`;
      throw new PeerwardError('ERR_OPTIONS', `${problem}; upgrade peerward`);
    }
    if (keyCheck === this.#keyCheck) return;
    let message = 'the job store was encrypted with another key; use the key that it was created with';
    if (!this.#key) message = 'the job store is encrypted; use the key that it was created with';
    if (!keyCheck) message = 'the job store was created without a key; leave key out, or use a new store';
    throw new PeerwardError('ERR_OPTIONS', message);
  }

  recordsOf(id: string): RecordFormat {
    const sealer = new Sealer(this.#derive(`job ${id}`));
    const placeOf = (index: number, callId: string): string => (index === 0 ? '0' : `${index} ${callId}`);
    return {
      write: (entries, index, callId) => sealer.seal(JSON.stringify(entries), placeOf(index, callId)),
      read: (bytes, index, callId) => JSON.parse(sealer.open(bytes, placeOf(index, callId))) as Entry[],
    };
  }

  /** With a key, the name does not tell which code it is. */
  bundleName(digest: string): string {
    return this.#derive(`name ${digest}`)?.toString('hex') ?? digest.slice(digest.indexOf(':') + 1);
  }

  writeBundle(bundle: string, digest: string): Buffer {
    return new Sealer(this.#derive(`bundle ${digest}`)).seal(bundle, '');
  }

  readBundle(bytes: Uint8Array, digest: string): string {
    return new Sealer(this.#derive(`bundle ${digest}`)).open(bytes, '');
  }

  get #keyCheck(): string | undefined {
    return this.#derive('check')?.toString('hex');
  }

  /** Each job has its own key, so random nonces stay far from their limit. */
  #derive(purpose: string): Buffer | undefined {
    return this.#key && createHmac('sha256', this.#key).update(`${FORMAT} ${VERSION} ${purpose}`).digest();
  }
}
