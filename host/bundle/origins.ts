/**
 * Finds where a position in a bundle came from. A bundle may come from anywhere, so its map is not trusted.
 * @module
 */
import { TraceMap, traceSegment } from '@jridgewell/trace-mapping';
import { splitBundle } from '../../shared/bundle-format.js';
import { isRecord } from '../../shared/options.js';
import { OPENING_LINES, SCRIPT_FILE_NAME, scriptIn } from './layout.js';
import { MIB } from './limits.js';
import { endOf } from './text.js';

/** Lines and columns count from 1. */
export interface Origin {
  file: string;
  line: number;
  column: number;
  /** The whole text of the file, where the bundle holds it. */
  source: string | undefined;
}

/** Returns `undefined` for code that the bundler wrote. */
export type FindOrigin = (line: number, column: number) => Origin | undefined;

// A map is decoded on the host's main thread, into one array for each line and each segment.
const MAX_MAP_LENGTH = 16 * MIB;
const MAX_MAP_ENTRIES = 1_000_000;

const MAX_FILE_NAME_LENGTH = 500;
const LINE_BREAKS = /[\r\n\u2028\u2029]/g;

function scriptOrigins(script: string): FindOrigin {
  const lastLine = endOf(script).line;
  return (bundleLine, column) => {
    const line = bundleLine - OPENING_LINES;
    if (line < 1 || line > lastLine) return undefined;
    return { file: SCRIPT_FILE_NAME, line, column, source: script };
  };
}

function isQuickToDecode(mappings: string): boolean {
  let entries = 0;
  for (let at = 0; at < mappings.length; at += 1) {
    if (mappings[at] === ',' || mappings[at] === ';') entries += 1;
  }
  return entries <= MAX_MAP_ENTRIES;
}

function textAt(list: unknown, index: number): string | undefined {
  const item: unknown = Array.isArray(list) ? list[index] : undefined;
  return typeof item === 'string' ? item : undefined;
}

function parseMap(encodedMap: string): unknown {
  try {
    return JSON.parse(Buffer.from(encodedMap, 'base64').toString());
  } catch {
    return undefined;
  }
}

function mapOrigins(encodedMap: string): FindOrigin | undefined {
  const map = encodedMap.length <= MAX_MAP_LENGTH ? parseMap(encodedMap) : undefined;
  if (!isRecord(map) || typeof map.mappings !== 'string' || !isQuickToDecode(map.mappings)) return undefined;
  // The library gets the mappings alone: it would resolve every source name as a URL.
  const trace = new TraceMap({ version: 3, sources: [], names: [], mappings: map.mappings });
  return (line, column) => {
    const segment = traceSegment(trace, line - 1, column - 1);
    if (segment === null || segment.length === 1) return undefined;
    const [, index, sourceLine, sourceColumn] = segment;
    const file = textAt(map.sources, index)?.slice(0, MAX_FILE_NAME_LENGTH).replace(LINE_BREAKS, ' ');
    if (file === undefined || sourceLine < 0 || sourceColumn < 0) return undefined;
    return {
      file,
      line: sourceLine + 1,
      column: sourceColumn + 1,
      source: textAt(map.sourcesContent, index),
    };
  };
}

/** Returns `undefined` if the bundle has no map that can be used. */
export function originsOf(bundle: string): FindOrigin | undefined {
  const script = scriptIn(bundle);
  if (script !== undefined) return scriptOrigins(script);
  const { encodedMap } = splitBundle(bundle);
  return encodedMap === undefined ? undefined : mapOrigins(encodedMap);
}
