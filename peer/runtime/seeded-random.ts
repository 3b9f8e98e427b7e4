import { Buffer } from 'node:buffer';
import { createCipheriv, hash, type Cipher } from 'node:crypto';

/** Each seed keys one stream, so a fixed counter block is safe. */
const FIRST_COUNTER = Buffer.alloc(16);

/** All the randomness of one run, as a function of its seed. */
export class SeededRandom {
  readonly #seed: string;
  #stream: Cipher | undefined;

  constructor(seed: string) {
    this.#seed = seed;
  }

  /** The next bytes of an AES-256-CTR key stream. */
  bytes(count: number): Buffer {
    this.#stream ??= createCipheriv('aes-256-ctr', Buffer.from(this.#seed, 'base64'), FIRST_COUNTER);
    return this.#stream.update(Buffer.alloc(count));
  }

  /** Eight bytes in hex for `Math.random`, which gives its state away and so must not reveal the stream's key. */
  mathState(): string {
    return hash('sha256', this.#seed).slice(0, 16);
  }
}
