/**
 * Reads what the author's own `tsconfig.json` says about decorators. No file outside `root` is opened.
 * @module
 */
import { dirname, join, resolve } from 'node:path';
import { parse, type ParseError } from 'jsonc-parser/lib/esm/main.js';
import { isRecord, quote } from '../../../shared/options.js';
import { cleanText } from '../../support/lines.js';
import { isInside, routeFrom } from '../../support/paths.js';
import type { FileSystem } from './file-system.js';
import { foldersUpFrom, isPath } from './packages.js';

const OPTION_NAMES = [
  'experimentalDecorators',
  'emitDecoratorMetadata',
  'useDefineForClassFields',
  'target',
] as const;

export interface Tsconfig extends Partial<Record<(typeof OPTION_NAMES)[number], unknown>> {
  /** Says which part of the configuration could not be read, if any. */
  gap?: string;
}

/** Longest chain of `extends`. Each link takes a frame of the builder's stack. */
const MAX_EXTENDS_DEPTH = 32;

export class Tsconfigs {
  readonly #files: FileSystem;
  readonly #root: string;
  readonly #byPath = new Map<string, Tsconfig>();

  constructor(files: FileSystem, root: string) {
    this.#files = files;
    this.#root = root;
  }

  /** The nearest configuration in or above a file's folder. */
  of(path: string): Tsconfig {
    const nearest = this.#firstFile(this.#foldersFrom(path).map((folder) => join(folder, 'tsconfig.json')));
    return nearest === undefined ? {} : this.#read(nearest, 0);
  }

  #foldersFrom(path: string): string[] {
    return [...foldersUpFrom(dirname(path))].filter((folder) => isInside(this.#root, folder));
  }

  /** The real path of the first candidate that is a file under root. */
  #firstFile(candidates: string[]): string | undefined {
    return candidates
      .filter((path) => isInside(this.#root, path) && this.#files.exists(path))
      .map((path) => this.#files.realPath(path))
      .find((path) => isInside(this.#root, path) && this.#files.isFile(path));
  }

  #findBase(written: string, from: string): string | undefined {
    const places = isPath(written)
      ? [resolve(dirname(from), written)]
      : this.#foldersFrom(from).map((folder) => join(folder, 'node_modules', written));
    return this.#firstFile(places.flatMap((place) => [place, `${place}.json`, join(place, 'tsconfig.json')]));
  }

  #read(path: string, depth: number): Tsconfig {
    const known = this.#byPath.get(path);
    if (known !== undefined) return known;
    const name = quote(routeFrom(this.#root, path));
    if (depth > MAX_EXTENDS_DEPTH)
      return { gap: `${name} is more than ${MAX_EXTENDS_DEPTH} levels deep in a chain of "extends"` };
    this.#byPath.set(path, { gap: `${name} extends itself` });

    const bytes = this.#files.read(path);
    const errors: ParseError[] = [];
    const text = typeof bytes === 'string' ? '?' : cleanText(bytes.toString());
    const parsed: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const { extends: bases, compilerOptions } = isRecord(parsed) ? parsed : {};

    const config: Tsconfig = errors.length > 0 ? { gap: `${name} is not valid JSON` } : {};
    for (const written of [bases].flat().filter((base) => typeof base === 'string')) {
      const base = this.#findBase(written, path);
      if (base === undefined) config.gap = `${name} extends a file that is not under root`;
      else Object.assign(config, this.#read(base, depth + 1));
    }
    for (const option of OPTION_NAMES) {
      if (isRecord(compilerOptions) && option in compilerOptions) config[option] = compilerOptions[option];
    }
    this.#byPath.set(path, config);
    return config;
  }
}
