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
} from '@jridgewell/trace-mapping';
import { OPENING_LINES } from '../layout.js';
import { endOf } from '../../support/lines.js';
import { isCode, type Source } from './sources.js';

interface MappedSource extends Source {
  index: number;
  lastLine: number;
}

function rewriteLine(
  segments: SourceMapSegment[],
  sources: (MappedSource | undefined)[],
): SourceMapSegment[] {
  const kept: SourceMapSegment[] = [];
  for (const segment of segments) {
    if (segment.length === 1) continue;
    const [column, index, givenLine, sourceColumn] = segment;
    const source = sources[index];
    if (source === undefined) continue;
    const line = givenLine - source.linesBefore;
    if (line < 0 || line >= source.lastLine) continue;
    if (!source.isOwn) return [[0, source.index, line, sourceColumn]];
    kept.push([column, source.index, line, sourceColumn]);
  }
  return kept;
}

export function finishMap(esbuildMap: string, sourcesById: ReadonlyMap<string, Source>): object {
  const { sources: ids, mappings } = JSON.parse(esbuildMap) as { sources: string[]; mappings: string };
  const listed: Source[] = [];
  const sources = ids.map((id) => {
    const source = sourcesById.get(id);
    if (source === undefined || !isCode(source.loader)) return undefined;
    return { ...source, index: listed.push(source) - 1, lastLine: endOf(source.text).line };
  });
  const blank = { version: 3 as const, sources: [], names: [] };
  const given = decodedMappings(new TraceMap({ ...blank, mappings: ';'.repeat(OPENING_LINES) + mappings }));
  const lines = given.map((segments) => rewriteLine(segments, sources));
  return {
    ...blank,
    sources: listed.map(({ name }) => name),
    sourcesContent: listed.map(({ isOwn, text }) => (isOwn ? text : null)),
    mappings: encodedMappings(presortedDecodedMap({ ...blank, mappings: lines })),
  };
}
