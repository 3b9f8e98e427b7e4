/**
 * The scanned folder. It is untrusted, links included, so every check uses real paths, and no error
 * tells where the folder is or what lies outside it.
 * @module
 */
import { realpathSync } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { PeerwardError } from '../../../shared/errors.js';
import { isInside, routeFrom } from '../../support/paths.js';
import { showFile } from '../../support/documents/problems.js';
import { readText } from '../../support/documents/read-text.js';

/** Its message follows the name of a file, and is safe to put in a snapshot. */
export class Unreadable extends Error {}

export class Folder {
  private constructor(
    readonly root: string,
    readonly isConfined: boolean,
  ) {}

  static async confined(path: string): Promise<Folder> {
    const stats = await stat(path).catch(() => undefined);
    if (stats?.isDirectory()) return new Folder(await realpath(path), true);
    throw new PeerwardError('ERR_OPTIONS', `${showFile(path)} is not a folder; name the one to scan`);
  }

  static around(file: string): Folder {
    return new Folder(dirname(file), false);
  }

  nameOf(path: string): string {
    return routeFrom(this.root, path) || '.';
  }

  /** Whether `path` lies in this folder, or this folder in it. */
  overlaps(path: string): boolean {
    return isInside(this.root, path) || isInside(path, this.root);
  }

  mayRead(real: string): boolean {
    return !this.isConfined || isInside(this.root, real);
  }

  /** The real path, or `path` itself if it is missing or may not be read. */
  followLinks(path: string): string {
    try {
      return this.mayRead(path) ? realpathSync.native(path) : path;
    } catch {
      return path;
    }
  }

  async real(path: string): Promise<string> {
    const real = this.mayRead(path) ? await realpath(path).catch(() => undefined) : undefined;
    if (real !== undefined && this.mayRead(real)) return real;
    throw new Unreadable('is missing, or is outside the scanned folder');
  }

  async text(path: string, maxBytes: number): Promise<string> {
    const real = await this.real(path);
    const stats = await stat(real).catch(() => undefined);
    if (!stats?.isFile()) throw new Unreadable('is not a regular file');
    if (stats.size > maxBytes) throw new Unreadable(`is larger than the limit of ${maxBytes} bytes`);
    return readText(real, maxBytes, 'it').catch((error: Error) => {
      throw new Unreadable(error.cause ? 'cannot be read' : 'is not UTF-8 text; save it as UTF-8');
    });
  }
}
