/**
 * Names a config's fields and paths in a way that does not depend on where the folder is.
 * @module
 */
import { dirname, isAbsolute, posix, resolve } from 'node:path';
import { z } from 'zod';
import { digestOf } from '../../../../shared/digest.js';
import { CONFIG_VERSION } from '../../../config/schema/config.js';
import type { Config, FieldPath, SecretReference } from '../../../config/types.js';
import { readDocument } from '../../../support/documents/read-document.js';
import type { Place } from '../../model/types.js';
import type { Scan } from '../scan.js';

const TERMS_DIGITS = 12;

export class Fields {
  private constructor(
    readonly scan: Scan,
    readonly config: Config,
    /** The document as the user wrote it. */
    readonly written: unknown,
  ) {}

  /** Reads the file again for its paths as written. Making `/var/data` relative would reveal where the folder is. */
  static async of(scan: Scan, config: Config): Promise<Fields> {
    const { value } = await readDocument(config.file, { schema: z.unknown(), version: CONFIG_VERSION });
    return new Fields(scan, config, value);
  }

  at(field: FieldPath): Place {
    return { file: this.scan.folder.nameOf(this.config.file), line: this.config.lineOf(field) };
  }

  /** From the scanned folder, or absolute if the config writes it so. */
  pathName(field: FieldPath, path: string): string {
    const { folder } = this.scan;
    const start = dirname(this.config.file);
    const written = this.#writtenAt(field);
    if (typeof written !== 'string' || resolve(start, written) !== path) return folder.nameOf(path);
    const name = isAbsolute(written) ? posix.normalize(written) : posix.join(folder.nameOf(start), written);
    return name.replace(/(?<=.)\/$/, '');
  }

  /** As `pathName`, for an entry of a list of commands. The name always has a slash, unlike a name on the PATH. */
  commandPath(entry: FieldPath, path: string): string {
    const field = typeof this.#writtenAt(entry) === 'string' ? entry : [...entry, 'command'];
    const name = this.pathName(field, path);
    return name.includes('/') ? name : `./${name}`;
  }

  /** Adds the reference, and gives its id. */
  secret(field: FieldPath, reference: SecretReference): string {
    if ('env' in reference) return this.scan.secret(reference.env, 'variable', this.at(field));
    const name = this.pathName([...field, 'file'], reference.file);
    return this.scan.secret(name, 'file', this.at(field), this.#realNameOf(reference.file));
  }

  /** Changes with anything in a section, so that a diff also shows what no edge does, such as a wider pattern. */
  termsOf(field: FieldPath): string {
    return digestOf(JSON.stringify(this.#writtenAt(field) ?? null)).slice(-TERMS_DIGITS);
  }

  #writtenAt(field: FieldPath): unknown {
    return field.reduce((value, step) => (Object(value) as Record<string, unknown>)[step], this.written);
  }

  /** Its name in the folder, where a link or an absolute path leads there. */
  #realNameOf(path: string): string | undefined {
    const { folder } = this.scan;
    const real = folder.followLinks(path);
    return folder.mayRead(real) ? folder.nameOf(real) : undefined;
  }
}
