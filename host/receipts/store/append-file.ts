/**
 * Appends to a file that exists, and flushes each write.
 * @module
 */
import { statSync } from 'node:fs';
import { constants, open, type FileHandle } from 'node:fs/promises';

/** With O_DSYNC a write needs no separate flush. Only on Linux does the flag also empty the disk's own cache. */
const FLUSHES_ON_WRITE = process.platform === 'linux';
const APPEND_AND_FLUSH = constants.O_WRONLY | constants.O_APPEND | constants.O_DSYNC;

/** Used to notice that a path has come to name another file. */
export function inodeOf(file: string): bigint | undefined {
  return statSync(file, { bigint: true, throwIfNoEntry: false })?.ino;
}

export class AppendFile {
  #handle: FileHandle | undefined;

  constructor(readonly path: string) {}

  /** Opens the file if need be. A failure may leave a part of the bytes in it. */
  async append(bytes: Buffer): Promise<void> {
    const handle = (this.#handle ??= await open(this.path, FLUSHES_ON_WRITE ? APPEND_AND_FLUSH : 'a'));
    // A disk that is filling up may write only a part. `appendFile` would retry too, but is slower.
    for (let done = 0; done < bytes.length;) done += (await handle.write(bytes, done)).bytesWritten;
    if (!FLUSHES_ON_WRITE) await handle.datasync();
  }

  async close(): Promise<void> {
    const handle = this.#handle;
    this.#handle = undefined;
    await handle?.close();
  }
}
