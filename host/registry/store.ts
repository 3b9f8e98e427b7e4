/**
 * The folder that holds the entries. Anyone may have written it, so each file is read once, within a size limit, and
 * checked against its hash.
 * @module
 */
import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { constants, type Stats } from 'node:fs';
import { lstat, mkdir, open, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { digestOf, isDigest } from '../../shared/digest.js';
import { messageOf, PeerwardError } from '../../shared/errors.js';
import { quote } from '../../shared/options.js';
import { MAX_TEXT_BYTES, MIB } from '../bundle/limits.js';
import { ignoring } from '../support/files/pinned-folder.js';
import { flushFolder, stageFile } from '../support/files/write-file.js';
import {
  ARTIFACT_NAMES,
  parseManifest,
  type ArtifactName,
  type Artifacts,
  type Manifest,
} from './manifest.js';
import { damaged, refusal, REFUSED } from './refusal.js';

type FileKind = ArtifactName | 'manifest';

export const FILES: Record<FileKind, { name: string; maxBytes: number }> = {
  manifest: { name: 'manifest.json', maxBytes: MIB },
  component: { name: 'component.js', maxBytes: MAX_TEXT_BYTES },
  tests: { name: 'tests.js', maxBytes: MAX_TEXT_BYTES },
  certificate: { name: 'certificate.json', maxBytes: 16 * MIB },
  testOutput: { name: 'test-output.json', maxBytes: MIB },
};

const FILE_NAMES = Object.values(FILES).map(({ name }) => name);

/** Neither follows a link nor waits for a pipe that has taken the file's place since it was looked at. */
const READ_FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

function tooLarge(kind: FileKind): string {
  return `${FILES[kind].name} is larger than the limit of ${FILES[kind].maxBytes / MIB} MiB`;
}

async function readBytes(folder: string, kind: FileKind): Promise<Buffer> {
  const { name, maxBytes } = FILES[kind];
  const path = join(folder, name);
  try {
    const stats = await lstat(path);
    if (!stats.isFile()) throw damaged(`${name} is a link, or is not a regular file`);
    if (stats.size > maxBytes) throw damaged(tooLarge(kind));
    await using file = await open(path, READ_FLAGS);
    // One byte more, so that a file that has grown fails its hash.
    const { buffer, bytesRead } = await file.read(Buffer.alloc(stats.size + 1));
    return buffer.subarray(0, bytesRead);
  } catch (cause) {
    if (cause instanceof PeerwardError) throw cause;
    if ((cause as NodeJS.ErrnoException).code === 'ENOENT') throw damaged(`the entry has no ${name}`);
    throw refusal(REFUSED.entry, `${name} cannot be read: ${messageOf(cause)}`);
  }
}

async function readText(folder: string, kind: FileKind): Promise<string> {
  const bytes = await readBytes(folder, kind);
  if (!isUtf8(bytes)) throw damaged(`${FILES[kind].name} is not UTF-8 text`);
  if (bytes.includes('\r')) {
    throw damaged(
      `${FILES[kind].name} has CR line ends, which Git adds unless .gitattributes marks the store -text`,
    );
  }
  return bytes.toString();
}

export class Store {
  constructor(readonly folder: string) {}

  /** A file name cannot contain a colon on Windows. */
  folderOf(cid: string): string {
    return join(this.folder, cid.replace(':', '-'));
  }

  /** The content ids that have a folder, sorted. A store that does not exist yet is empty. */
  async list(): Promise<string[]> {
    const names = (await this.#unlessMissing(readdir(this.folder))) ?? [];
    const cids = names.filter((name) => name.includes('-')).map((name) => name.replace('-', ':'));
    return cids.filter(isDigest).sort();
  }

  async readManifest(cid: string): Promise<Manifest> {
    const stats = await this.#find(cid);
    if (!stats) {
      throw refusal(
        REFUSED.request,
        `there is no entry ${cid} in ${quote(this.folder)}; check the id and the store`,
      );
    }
    if (!stats.isDirectory()) throw damaged('the entry is a link, or is not a folder');
    return parseManifest(await readText(this.folderOf(cid), 'manifest'), cid);
  }

  async readArtifacts(cid: string, manifest: Manifest): Promise<Artifacts> {
    const folder = this.folderOf(cid);
    const names = await readdir(folder).catch((cause: unknown) => {
      throw refusal(REFUSED.entry, `the entry cannot be listed: ${messageOf(cause)}`);
    });
    const extra = names.find((name) => !FILE_NAMES.includes(name));
    if (extra !== undefined) {
      throw refusal(REFUSED.entry, `the entry contains an unexpected file, ${quote(extra)}; remove it`);
    }
    const artifacts: Partial<Artifacts> = {};
    for (const name of ARTIFACT_NAMES) {
      const text = await readText(folder, name);
      if (digestOf(text) !== manifest.artifacts[name]) {
        throw damaged(`${FILES[name].name} does not have the hash in the manifest`);
      }
      artifacts[name] = text;
    }
    return artifacts as Artifacts;
  }

  /** The entry appears whole, by one rename. Resolves to `false`, and changes nothing, if its name is taken. */
  async add(cid: string, files: Record<FileKind, string>): Promise<boolean> {
    const kinds = Object.keys(FILES) as FileKind[];
    const oversized = kinds.find((kind) => Buffer.byteLength(files[kind]) > FILES[kind].maxBytes);
    if (oversized) throw refusal(REFUSED.request, `${tooLarge(oversized)}; split the component`);
    // A rename would replace an empty folder.
    if (await this.#find(cid)) return false;
    const staged = join(this.folder, `.staging-${randomUUID()}`);
    try {
      await mkdir(staged, { recursive: true });
      for (const kind of kinds) await stageFile(join(staged, FILES[kind].name), files[kind], undefined);
      await flushFolder(staged);
      const isNew = await this.#rename(staged, cid);
      await flushFolder(this.folder);
      return isNew;
    } catch (cause) {
      throw this.#unusable(cause);
    } finally {
      await rm(staged, { recursive: true, force: true }).catch(() => undefined);
    }
  }

  /** Systems differ in how they refuse a name that another publisher has just taken. */
  async #rename(staged: string, cid: string): Promise<boolean> {
    try {
      await rename(staged, this.folderOf(cid));
      return true;
    } catch (error) {
      if (await this.#find(cid)) return false;
      throw error;
    }
  }

  #find(cid: string): Promise<Stats | undefined> {
    return this.#unlessMissing(lstat(this.folderOf(cid)));
  }

  #unlessMissing<Result>(reading: Promise<Result>): Promise<Result | undefined> {
    return reading.catch(ignoring('ENOENT')).catch((cause: unknown) => {
      throw this.#unusable(cause);
    });
  }

  #unusable(cause: unknown): PeerwardError {
    const isFile = (cause as NodeJS.ErrnoException).code === 'ENOTDIR';
    const problem = isFile ? 'it is not a folder' : messageOf(cause);
    return refusal(REFUSED.request, `cannot use ${quote(this.folder)} as a store: ${problem}`, cause);
  }
}
