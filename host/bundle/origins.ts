/**
 * Finds where a position in a bundle came from. A bundle may come from anywhere, so its map is not trusted.
 * @module
 */
import { splitBundle } from '../../shared/bundle-format.js';
import { hasMoreValuesThan } from '../support/json-size.js';
import { isRecord } from '../../shared/options.js';
import type { SourceLocation } from '../support/source-location.js';
import { OPENING_LINES, SCRIPT_FILE_NAME, scriptIn } from './layout.js';
import { MIB } from './limits.js';
import { decodeMappings, STEP_LENGTH, type Steps } from './mappings.js';
import { displayLine, endOf } from '../support/lines.js';

/** Gives the start of a line, counted from 1. */
type ReadLine = (line: number) => string | undefined;

export interface Origin extends Omit<SourceLocation, 'text'> {
  /** Absent if the bundle does not hold the file's text. */
  readLine: ReadLine | undefined;
}

/** Returns `undefined` for code that the bundler wrote. */
export type FindOrigin = (line: number, column: number) => Origin | undefined;

// A map's JSON is parsed on the host's main thread, in one step.
const MAX_MAP_LENGTH = 16 * MIB;
const MAX_MAP_VALUES = 100_000;

/** A line is looked for within one block of this many characters, however large its file is. */
const BLOCK_LENGTH = 16 * 1024;

const MAX_FILE_NAME_LENGTH = 500;
const LINE_BREAKS = /[\r\n\u2028\u2029]/g;

function countLineBreaks(text: string): number {
  // `endOf` would pass over white space at the end.
  return endOf(`${text}.`).line - 1;
}

function* indexLines(text: string): Steps<ReadLine> {
  const lineAtBlock = [1];
  for (let end = BLOCK_LENGTH; end < text.length; end += BLOCK_LENGTH) {
    lineAtBlock.push(lineAtBlock.at(-1)! + countLineBreaks(text.slice(end - BLOCK_LENGTH, end)));
    if (end % STEP_LENGTH === 0) yield;
  }
  return (line) => {
    const block = lineAtBlock.findLastIndex((first, index) => first < line || index === 0);
    return displayLine(text.slice(block * BLOCK_LENGTH), line - lineAtBlock[block]! + 1);
  };
}

function* scriptOrigins(script: string): Steps<FindOrigin> {
  const readLine = yield* indexLines(script);
  const code = script.trimEnd();
  let lastLine = 1;
  for (let start = 0; start < code.length; start += STEP_LENGTH) {
    lastLine += countLineBreaks(code.slice(start, start + STEP_LENGTH));
    yield;
  }
  return (bundleLine, column) => {
    const line = bundleLine - OPENING_LINES;
    if (line < 1 || line > lastLine) return undefined;
    return { file: SCRIPT_FILE_NAME, line, column, readLine };
  };
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function* parseMap(encodedMap: string): Steps<unknown> {
  if (encodedMap.length > MAX_MAP_LENGTH) return undefined;
  const bytes = Buffer.from(encodedMap, 'base64');
  yield;
  const json = bytes.toString();
  yield;
  if (hasMoreValuesThan(json, MAX_MAP_VALUES)) return undefined;
  yield;
  try {
    return JSON.parse(json) as unknown;
  } catch {
    return undefined;
  }
}

function* indexSources(texts: unknown[]): Steps<(ReadLine | undefined)[]> {
  const readers: (ReadLine | undefined)[] = [];
  for (const text of texts) {
    readers.push(typeof text === 'string' ? yield* indexLines(text) : undefined);
    if (typeof text === 'string' && text.length > BLOCK_LENGTH) yield;
  }
  return readers;
}

function* mapOrigins(encodedMap: string): Steps<FindOrigin | undefined> {
  const map = yield* parseMap(encodedMap);
  if (!isRecord(map) || typeof map.mappings !== 'string') return undefined;
  yield;
  const findPosition = yield* decodeMappings(map.mappings);
  if (findPosition === undefined) return undefined;
  const names = listOf(map.sources);
  const readers = yield* indexSources(listOf(map.sourcesContent));
  return (line, column) => {
    const position = findPosition(line - 1, column - 1);
    const name = position && names[position.source];
    if (position === undefined || typeof name !== 'string') return undefined;
    return {
      file: name.slice(0, MAX_FILE_NAME_LENGTH).replace(LINE_BREAKS, ' '),
      line: position.line + 1,
      column: position.column + 1,
      readLine: readers[position.source],
    };
  };
}

/** Gives `undefined` if the bundle has no map that can be used. */
export function* originsOf(bundle: string): Steps<FindOrigin | undefined> {
  const script = scriptIn(bundle);
  if (script !== undefined) return yield* scriptOrigins(script);
  const { encodedMap } = splitBundle(bundle);
  yield;
  return encodedMap === undefined ? undefined : yield* mapOrigins(encodedMap);
}
