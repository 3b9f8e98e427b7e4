/**
 * Reads a launcher's bootstrap and frame from a stream, and never waits for more bytes than the current part needs.
 * @module
 */
import type { Readable } from 'node:stream';
import { FrameSplitter } from '../../../shared/wire/frame-stream.js';
import type { Profile } from '../../../shared/wire/profiles.js';
import { protocolError } from '../../../shared/wire/refusal.js';
import { checkBootstrapSize, invalidBootstrap } from './bootstrap.js';

const PREFIX_BYTES = 4;

export class InputReader {
  readonly #chunks: AsyncIterator<Buffer, undefined>;
  #unread: Buffer | undefined;

  constructor(stream: Readable) {
    // The next read or write reports the failure.
    stream.on('error', () => undefined);
    this.#chunks = stream[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>;
  }

  /** A bootstrap that has its length in front. */
  async prefixedBootstrap(): Promise<Buffer> {
    const size = (await this.#bootstrapPart(PREFIX_BYTES)).readUInt32BE();
    checkBootstrapSize(size);
    return this.#bootstrapPart(size);
  }

  /** A bootstrap that is all of the input. */
  async wholeBootstrap(): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let size = 0;
    for (let chunk = await this.#next(); chunk; chunk = await this.#next()) {
      size += chunk.length;
      checkBootstrapSize(size);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }

  /** The first frame. Whatever follows it is ignored. */
  async frame(profile: Profile): Promise<Uint8Array> {
    const splitter = new FrameSplitter('request', profile);
    const frames: Uint8Array[] = [];
    while (frames[0] === undefined) {
      const chunk = await this.#next();
      if (!chunk) throw protocolError('InvalidLength', 'the input ended before a whole request frame');
      try {
        splitter.push(chunk, (frame) => frames.push(frame));
      } catch (error) {
        if (frames.length === 0) throw error;
      }
    }
    return frames[0];
  }

  async #bootstrapPart(size: number): Promise<Buffer> {
    const part = Buffer.alloc(size);
    for (let filled = 0; filled < size;) {
      const chunk = await this.#next();
      if (!chunk) throw invalidBootstrap('the input ended before all of it came');
      const copied = chunk.copy(part, filled);
      filled += copied;
      if (copied < chunk.length) this.#unread = chunk.subarray(copied);
    }
    return part;
  }

  /** A stream error counts as the end of the input. */
  async #next(): Promise<Buffer | undefined> {
    const chunk = this.#unread ?? (await this.#chunks.next().catch(() => undefined))?.value;
    this.#unread = undefined;
    return chunk;
  }
}
