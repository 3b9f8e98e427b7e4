/**
 * Reads the text of each module of a build.
 * @module
 */
import { isUtf8 } from 'node:buffer';
import { extname } from 'node:path';
import type { Loader, Message } from 'esbuild';
import { quote } from '../../../shared/options.js';
import { cleanText } from '../../support/lines.js';
import type { SyntaxProblem } from '../syntax/parse.js';
import type { FileSystem } from './file-system.js';
import type { SourceFile } from './packages.js';

/** A CommonJS file that has been compiled apart, as a function that may be sloppy. */
export interface CommonJsFunction {
  /** A declaration, which ends with a line break. */
  code: string;
  /** Maps each line of `code` to the source's `contents`. */
  mappings: string;
  stub: string;
  warnings: Message[];
}

export interface Source {
  /** As stacks and errors show it. */
  name: string;
  /** As the author wrote it. */
  text: string;
  /** As esbuild gets it: `text` or what it was rewritten to, after `linesBefore` lines, which hold a script's imports. */
  contents: string;
  linesBefore: number;
  loader: Loader;
  isOwn: boolean;
  /** The application's module is compiled as the author's text is, but the map does not hold its text. */
  isProvided?: boolean;
  /** From `contents` to `text`, if the rewriting moved lines. */
  mappings?: string;
  /** If the file is compiled apart from the main build. */
  commonJs?: CommonJsFunction | undefined;
  /** Whether its configuration asks for `emitDecoratorMetadata`, and it has decorators. */
  lacksTypeMetadata?: boolean;
  /** For a script: why its imports could not be moved out of its function, and where in `text` that shows. */
  unparsed?: SyntaxProblem | undefined;
  warning?: string;
}

const LOADERS = new Map<string, Loader>([
  ['.js', 'js'],
  ['.mjs', 'js'],
  ['.cjs', 'js'],
  ['.jsx', 'jsx'],
  ['.ts', 'ts'],
  ['.mts', 'ts'],
  ['.cts', 'ts'],
  ['.tsx', 'tsx'],
  ['.json', 'json'],
  ['.txt', 'text'],
]);

/** esbuild follows a file's last map comment, to any file on the disk. It ignores this one, which has no sources. */
const NO_INPUT_MAP = `\n//# sourceMappingURL=data:application/json,{"version":3,"sources":[],"mappings":""}\n`;

export function isCode(loader: Loader): boolean {
  return loader !== 'json' && loader !== 'text';
}

export function withoutInputMap(code: string): string {
  return code.includes('sourceMappingURL') ? code + NO_INPUT_MAP : code;
}

/** `type` is that of the import's `with` clause. */
export function loaderFor(path: string, type?: string): Loader | undefined {
  if (type === 'json' || type === 'text') return type;
  return LOADERS.get(extname(path).toLowerCase());
}

export function textSource(given: string): Source {
  const text = cleanText(given);
  return { name: 'source', text, contents: withoutInputMap(text), linesBefore: 0, loader: 'ts', isOwn: true };
}

export function providedSource(name: string, text: string): Source {
  return { ...textSource(text), name, isProvided: true };
}

/** Returns the source, or the reason why there is none. */
export function fileSource(
  files: FileSystem,
  file: SourceFile,
  name: string,
  loader: Loader,
): Source | string {
  const isOwn = file.owner === undefined;
  const bytes = files.read(file.path);
  if (typeof bytes === 'string') return `${quote(name)} ${bytes}`;
  if (isOwn && !isUtf8(bytes)) return `${quote(name)} is not UTF-8 text; save it with that encoding`;
  const text = cleanText(bytes.toString());
  return {
    name,
    text,
    contents: isCode(loader) ? withoutInputMap(text) : text,
    linesBefore: 0,
    loader,
    isOwn,
  };
}
