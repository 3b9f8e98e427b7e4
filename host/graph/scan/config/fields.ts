/**
 * Names a config's fields and paths in a way that does not depend on where the folder is.
 * @module
 */
import { dirname, isAbsolute, posix, resolve } from 'node:path';
import { z } from 'zod';
import { CONFIG_VERSION } from '../../../config/schema/config.js';
import type { Config, FieldPath, SecretReference } from '../../../config/types.js';
import { readDocument } from '../../../documents/read-document.js';
import type { Place } from '../../model/types.js';
import type { Scan } from '../scan.js';

export class Fields {
  readonly #written: unknown;

  private constructor(
    readonly scan: Scan,
    readonly config: Config,
    written: unknown,
  ) {
    this.#written = written;
  }

  /** A read config has only absolute paths, and the way from here to `/var/data` would tell where here is. */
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
    const written = field.reduce(
      (value, step) => (Object(value) as Record<string, unknown>)[step],
      this.#written,
    );
    if (typeof written !== 'string' || resolve(start, written) !== path) return folder.nameOf(path);
    const name = isAbsolute(written) ? posix.normalize(written) : posix.join(folder.nameOf(start), written);
    return name.replace(/(?<=.)\/$/, '');
  }

  /** Adds the reference, and gives its id. */
  secret(field: FieldPath, reference: SecretReference): string {
    if ('env' in reference) return this.scan.secret(reference.env, 'variable', this.at(field));
    return this.scan.secret(this.pathName([...field, 'file'], reference.file), 'file', this.at(field));
  }
}
