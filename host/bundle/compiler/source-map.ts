/**
 * Shrinks esbuild's source map to the one in a bundle. The author's files keep every position and their text. Packages
 * keep one position for each line of the bundle, and no text.
 * @module
 */
import {
  decodedMappings,
  encodedMappings,
  presortedDecodedMap,
  type SourceMapSegment,
  TraceMap,
  traceSegment,
} from '@jridgewell/trace-mapping';
import { LINES_BEFORE_FUNCTIONS, OPENING_LINES } from '../layout.js';
import { endOf } from '../../support/lines.js';
import { isCode, type Source } from './sources.js';

interface MappedSource extends Source {
  index: number;
  lastLine: number;
  inputMap: TraceMap | undefined;
}

const BLANK_MAP = { version: 3 as const, sources: [], names: [] };

function rewriteLine(
  segments: SourceMapSegment[],
  sources: (MappedSource | undefined)[],
): SourceMapSegment[] {
  const kept: SourceMapSegment[] = [];
  for (const segment of segments) {
    if (segment.length === 1) continue;
    const source = sources[segment[1]];
    const original = source?.inputMap ? traceSegment(source.inputMap, segment[2], segment[3]) : segment;
    if (source === undefined || original === null || original.length === 1) continue;
    const [, , givenLine, sourceColumn] = original;
    const line = givenLine - source.linesBefore;
    if (line < 0 || line >= source.lastLine) continue;
    if (!source.isOwn) return [[0, source.index, line, sourceColumn]];
    kept.push([segment[0], source.index, line, sourceColumn]);
  }
  return kept;
}

function mapOf(mappings: string): TraceMap {
  return new TraceMap({ ...BLANK_MAP, mappings });
}

function countLines(code: string): number {
  return code.split(/[\n\u2028\u2029]/).length - 1;
}

function rewriteLines(mappings: string, sources: (MappedSource | undefined)[]): SourceMapSegment[][] {
  return decodedMappings(mapOf(mappings)).map((segments) => rewriteLine(segments, sources));
}

/** Gives the map, and the functions of the CommonJS files that esbuild has kept, in the map's order. */
export function finishMap(
  code: string,
  esbuildMap: string,
  sourcesById: ReadonlyMap<string, Source>,
): { map: object; functions: string } {
  const { sources: ids, mappings } = JSON.parse(esbuildMap) as { sources: string[]; mappings: string };
  const listed: Source[] = [];
  const sources = ids.map((id): MappedSource | undefined => {
    const source = sourcesById.get(id);
    if (source === undefined || !isCode(source.loader)) return undefined;
    const inputMap = source.mappings === undefined ? undefined : mapOf(source.mappings);
    return { ...source, index: listed.push(source) - 1, lastLine: endOf(source.text).line, inputMap };
  });
  // The main build has seen only a stub of each such file.
  const inMainBuild = sources.map((source) => (source?.commonJs ? undefined : source));
  const lines = rewriteLines(';'.repeat(OPENING_LINES) + mappings, inMainBuild);

  let functions = '';
  let nextLine = OPENING_LINES + countLines(code) + LINES_BEFORE_FUNCTIONS;
  for (const source of sources) {
    if (source?.commonJs === undefined) continue;
    const { commonJs } = source;
    while (lines.length < nextLine) lines.push([]);
    lines.length = nextLine;
    for (const line of rewriteLines(commonJs.mappings, [source])) lines.push(line);
    functions += commonJs.code;
    nextLine += countLines(commonJs.code);
  }
  const map = {
    ...BLANK_MAP,
    sources: listed.map(({ name }) => name),
    sourcesContent: listed.map(({ isOwn, isProvided, text }) => (isOwn && !isProvided ? text : null)),
    mappings: encodedMappings(presortedDecodedMap({ ...BLANK_MAP, mappings: lines })),
  };
  return { map, functions };
}
