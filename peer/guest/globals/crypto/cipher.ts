/**
 * An encryption or a decryption in progress. It is plain data, so it can live in a snapshot, and each `update` gives
 * the bytes that OpenSSL would give. The worker only ever starts at a whole block, so a partial one is kept here.
 * @module
 */
import type { CipherInfo } from '../../../../shared/crypto/algorithms.js';
import { coded, joinBytes } from '../web-idl/web-idl.js';
import { areEqual, ByteList } from './digest.js';
import { ask, PART_BYTES, partsOf, type CipherSettings } from './worker.js';

const NO_BYTES = new Uint8Array(0);

function providerError(number: string, reason: string): Error {
  const error = new Error(`error:${number}:Provider routines::${reason}`);
  const code = `ERR_OSSL_${reason.toUpperCase().replaceAll(' ', '_')}`;
  return coded(Object.assign(error, { library: 'Provider routines', reason }), code);
}

function wrongFinalBlock(): Error {
  return providerError('1C80006B', 'wrong final block length');
}

export class RunningCipher {
  readonly info: CipherInfo;
  isPadded = true;
  readonly #settings: CipherSettings;
  /** Whether the mode gives output only in whole blocks. */
  readonly #isBlockMode: boolean;
  #chain: Uint8Array = NO_BYTES;
  /** How many bytes the chaining value covers. */
  #offset = 0;
  /** The input after those. A mode that pads nothing has given its output already. */
  #tailInput: Uint8Array = NO_BYTES;
  #tailOutput: Uint8Array = NO_BYTES;
  /** Absent once the text has started. */
  #aad: ByteList | undefined = new ByteList();
  #aadBytes = 0;

  constructor(info: CipherInfo, settings: Omit<CipherSettings, 'name'>) {
    this.info = info;
    const { key, iv } = settings;
    this.#settings = { ...settings, name: info.name, key: new Uint8Array(key), iv: new Uint8Array(iv) };
    this.#isBlockMode = info.mode === 'ecb' || info.mode === 'cbc';
  }

  get isAuthenticated(): boolean {
    return this.info.mode === 'gcm' || this.info.mode === 'poly1305';
  }

  /** Gives `false` if it is too late for additional data, or the mode takes none. */
  addAad(bytes: Uint8Array): boolean {
    if (!this.isAuthenticated || !this.#aad) return false;
    this.#aad.add(bytes);
    return true;
  }

  update(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
    if (bytes.length === 0) return new Uint8Array(0);
    if (this.info.mode === 'wrap') return ask('runCipher', this.#settings, NO_BYTES, 0, bytes)[0];
    this.#endAad();
    const length = this.#isBlockMode ? this.#readyBytes(this.#tailInput.length + bytes.length) : bytes.length;
    const output = new Uint8Array(length);
    let written = 0;
    for (const part of partsOf(bytes, PART_BYTES - this.info.blockBytes)) {
      const next = this.#runPart(part);
      output.set(next, written);
      written += next.length;
    }
    return output;
  }

  /** Adds or removes the padding. */
  final(): Uint8Array<ArrayBuffer> {
    if (!this.#isBlockMode) return new Uint8Array(0);
    const { blockBytes } = this.info;
    let last = this.#tailInput;
    if (!this.isPadded && last.length === 0) return new Uint8Array(0);
    if (this.isPadded && this.#settings.isEncrypting) {
      const count = blockBytes - last.length;
      last = joinBytes([last, new Uint8Array(count).fill(count)]);
    }
    if (last.length !== blockBytes) throw wrongFinalBlock();
    const [output] = ask('runCipher', this.#settings, this.#chain, this.#offset, last);
    if (!this.isPadded || this.#settings.isEncrypting) return output;
    const count = output[blockBytes - 1] as number;
    const isValid = count > 0 && areEqual(output.subarray(-count), new Uint8Array(count).fill(count));
    if (!isValid) throw providerError('1C800064', 'bad decrypt');
    return output.slice(0, blockBytes - count);
  }

  /** The first `length` bytes of the tag of everything so far. */
  tag(length: number): Uint8Array<ArrayBuffer> {
    this.#endAad();
    const tail = this.#settings.isEncrypting ? this.#tailOutput : this.#tailInput;
    const textBytes = this.#offset + tail.length;
    return ask('finishTag', this.#settings, this.#chain, tail, this.#aadBytes, textBytes).slice(0, length);
  }

  #endAad(): void {
    if (!this.#aad) return;
    for (const part of partsOf(this.#aad.bytes))
      this.#chain = ask('authenticate', this.#settings, this.#chain, part);
    this.#aadBytes = this.#aad.length;
    this.#aad = undefined;
  }

  /** How many of `length` bytes make whole blocks, less a last one that may hold padding. */
  #readyBytes(length: number): number {
    const { blockBytes } = this.info;
    const keepsLast = this.#isBlockMode && this.isPadded && !this.#settings.isEncrypting;
    return length - (length % blockBytes || (keepsLast ? blockBytes : 0));
  }

  #runPart(part: Uint8Array): Uint8Array {
    const given = this.#tailInput.length;
    const input = given === 0 ? part : joinBytes([this.#tailInput, part]);
    const ready = this.#readyBytes(input.length);
    const sent = this.#isBlockMode ? input.subarray(0, ready) : input;
    let output: Uint8Array = NO_BYTES;
    if (sent.length > 0)
      [output, this.#chain] = ask('runCipher', this.#settings, this.#chain, this.#offset, sent);
    this.#offset += ready;
    this.#tailInput = new Uint8Array(input.subarray(ready));
    this.#tailOutput = output.slice(ready);
    return this.#isBlockMode ? output : output.subarray(given);
  }
}
