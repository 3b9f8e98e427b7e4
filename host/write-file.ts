/**
 * The one way in which peerward replaces a file: a reader, or a crash, sees the old content or the new.
 * @module
 */
import { mkdir, open, realpath, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { messageOf, PeerwardError } from '../shared/errors.js';
import { quote } from '../shared/options.js';

/** write-file-atomic flushes the file, but not the rename. Windows cannot flush a folder. */
async function flushFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}

/** Creates missing folders. A refusal by the file system is `ERR_OPTIONS`. */
export async function replaceFile(path: string, content: string): Promise<void> {
  try {
    const existing = await stat(path).catch(() => undefined);
    // The rename would put a file in the place of a device or a pipe.
    if (existing && !existing.isFile()) throw new Error('it is not a regular file; name a file');
    await mkdir(dirname(path), { recursive: true });
    await writeFileAtomic(path, content);
    await flushFolder(dirname(await realpath(path)));
  } catch (cause) {
    throw new PeerwardError('ERR_OPTIONS', `cannot write ${quote(path)}: ${messageOf(cause)}`, { cause });
  }
}
