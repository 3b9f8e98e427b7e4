/**
 * Turns esbuild's messages into ones that name the author's file, line and column, and nothing outside.
 * @module
 */
import type { Location, Message } from 'esbuild';
import { boundReason } from '../../../shared/reason.js';
import { locationAt, type SourceLocation } from '../../support/source-location.js';
import { describeProblem, type Problem } from '../job.js';
import { displayLine, endOf, MAX_LINE_TEXT } from '../../support/lines.js';
import { IN_FENCE } from '../text.js';
import { COMPUTED_IMPORT, NAMESPACE, PROVIDED } from './module-graph.js';
import type { Source } from './sources.js';
import { STAND_IN_PREFIX } from './stubs.js';

/** Most errors, and most warnings, of one build; and the longest text of each, in UTF-8 bytes. */
const MAX_MESSAGES = 20;
const MAX_MESSAGE_BYTES = 1024;

const STATIC_IMPORT = /\bimport\s*[\w{*"']/;
const EXPORT = /^\s*export\b/;
const NOT_A_MODULE = 'A script is the body of a function: use return in place of export';

/** Tildes may also stand in a template, so they count only at the start, or where they name a language. */
const FENCE = /^[ \t]*(?:```|~~~(?:[jt]s|(?:java|type)script)$)/im;

const UNREADABLE = 'An imported file could not be read; check that no file changes during the build';

type Position = Pick<SourceLocation, 'line' | 'column'>;
type Sources = ReadonlyMap<string, Source>;

/** A message about a line that was rewritten is placed where the original has the same specifier or name. */
function findInOriginal({ column, length, lineText }: Location, text: string): Position | undefined {
  const marked = Buffer.from(lineText)
    .subarray(column, column + length)
    .toString();
  const specifier = /^["'](.*)["']$/.exec(marked)?.[1]?.replace(STAND_IN_PREFIX, '');
  const spellings = specifier === undefined ? [marked] : [`"${specifier}"`, `'${specifier}'`];
  const starts = spellings.map((spelling) => text.indexOf(spelling)).filter((start) => start !== -1);
  if (starts.length === 0) return undefined;
  const { line, column: after } = endOf(`${text.slice(0, Math.min(...starts))}.`);
  return { line, column: after - 1 };
}

function positionOf(location: Location, { text, contents, commonJs, linesBefore }: Source): Position {
  const { line, column: bytes, lineText } = location;
  const column = Buffer.from(lineText).subarray(0, bytes).toString().length + 1;
  if (linesBefore > 0) return { line: line < linesBefore ? line : Math.max(1, line - linesBefore), column };
  const isRewritten = commonJs !== undefined || !contents.includes(text);
  const hasMoved = isRewritten && displayLine(text, line) !== lineText.slice(0, MAX_LINE_TEXT);
  return (hasMoved && findInOriginal(location, text)) || { line, column };
}

function locate(location: Location, source: Source): SourceLocation {
  const { line, column } = positionOf(location, source);
  // An unclosed bracket is reported at the end of the file, or in the lines that were added after it.
  const end = endOf(source.text);
  const position = line > end.line ? end : { line, column };
  return { file: source.name, ...position, text: displayLine(source.text, position.line) };
}

function toProblem({ id, text, location, pluginName, detail }: Message, sources: Sources): Problem {
  // The plugin threw, and the file system's errors name absolute paths.
  if (detail !== undefined) return { text: UNREADABLE };
  const source = sources.get(location?.file ?? '');
  // Only a pattern makes esbuild look at the disk by itself. What it finds there must not show.
  const isFromPattern = id === 'empty-glob' || text.startsWith('Could not resolve');
  const shown = boundReason(text, MAX_MESSAGE_BYTES)
    .replaceAll(`"${NAMESPACE}:${PROVIDED}`, '"')
    .replaceAll(`"${NAMESPACE}:`, '"');
  if (location === null || source === undefined) {
    return { text: pluginName === '' && location !== null ? COMPUTED_IMPORT : shown };
  }
  const at = locate(location, source);
  const isScriptSyntax = source.linesBefore > 0 && pluginName === '' && id === '';
  if (isScriptSyntax && (FENCE.test(source.text) || source.text.trimStart().startsWith('~~~')))
    return { text: IN_FENCE, location: at };
  if (isScriptSyntax && source.unparsed && STATIC_IMPORT.test(at.text ?? ''))
    return {
      text: source.unparsed.problem,
      location: locationAt(source.name, source.text, source.unparsed.offset),
    };
  if (isScriptSyntax && EXPORT.test(at.text ?? '')) return { text: NOT_A_MODULE, location: at };
  return { text: isFromPattern ? COMPUTED_IMPORT : shown, location: at };
}

export function problemsOf(errors: Message[], sources: Sources): Problem[] {
  const problems = errors.slice(0, MAX_MESSAGES).map((message) => toProblem(message, sources));
  return [...new Map(problems.map((problem) => [describeProblem(problem), problem])).values()];
}

/** esbuild's warnings about a package's code are left out: the author cannot act on them. */
export function warningsOf(warnings: Message[], sources: Sources): string[] {
  const useful = warnings.filter(
    ({ pluginName, location }) => pluginName !== '' || sources.get(location?.file ?? '')?.isOwn,
  );
  const aboutFiles = [...sources.values()].flatMap(({ warning }) => warning ?? []).sort();
  return [...aboutFiles.slice(0, MAX_MESSAGES), ...problemsOf(useful, sources).map(describeProblem)];
}
