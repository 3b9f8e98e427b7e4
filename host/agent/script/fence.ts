/**
 * Finds the code in a model's text, which may be in a Markdown fence with prose around it, and parses it.
 * All else becomes white space, so each line and column stays where it was.
 * @module
 */
import { blank } from '../../bundle/syntax/tree.js';
import { ScriptProblem } from './problem.js';
import { readScript, type Script } from './read.js';

/** Each try is a parse. A line that looks like the closing fence may be part of a template or a comment. */
const MAX_CLOSINGS_TRIED = 4;

const FENCE = /^[ \t]*(`{3,}|~{3,})[ \t]*([\w+-]*)(.*)$/gm;
const SCRIPT_LANGUAGE = /^(?:[cm]?[jt]sx?|(?:java|type|ecma)script|node(?:js)?)$/i;
/** After a fence's language. Anything else there is a title or the like. */
const STARTS_CODE =
  /^\s+(?:(?:const|let|var|return|await|async|function|import|export|tools|host)\b|\/[/*]|\()/;
const ONE_LINE_OPENING = /^\s*`{3,}(?:(?:[jt]s|(?:java|type)script)\b)?/i;

interface Fence {
  start: number;
  /** Where the code after it starts. */
  end: number;
  marks: string;
  language: string;
  /** What follows the language on the line. */
  rest: string;
}

function fencesIn(text: string): Fence[] {
  return Array.from(
    text.matchAll(FENCE),
    ({ 0: line, 1: marks = '', 2: language = '', 3: rest = '', index }) => {
      const end = index + line.length - (STARTS_CODE.test(rest) ? rest.length : 0);
      return { start: index, end, marks, language, rest };
    },
  );
}

function closes(opening: Fence, { marks, language, rest }: Fence): boolean {
  return marks[0] === opening.marks[0] && language === '' && /^[\s;]*$/.test(rest);
}

/** The fences that open a block. */
function openingsAmong(fences: Fence[]): Fence[] {
  const openings: Fence[] = [];
  let open: Fence | undefined;
  for (const fence of fences) {
    if (open === undefined) openings.push((open = fence));
    else if (closes(open, fence)) open = undefined;
  }
  return openings;
}

function readBetween(text: string, start: number, end: number): Promise<Script> {
  const code = blank(text.slice(0, start)) + text.slice(start, end);
  const shebang = /^(\s*)(#!.*)/.exec(code);
  return readScript(shebang ? blank(shebang[0]) + code.slice(shebang[0].length) : code);
}

/** Where the code ends if no line closes its fence. The marks may follow the last statement. */
function endWithoutMarks(text: string): number {
  const code = text.trimEnd();
  return code.endsWith('```') && !code.endsWith('\\```') ? code.length - '```'.length : text.length;
}

async function attempt(reading: Promise<Script>): Promise<Script | ScriptProblem> {
  try {
    return await reading;
  } catch (error) {
    if (error instanceof ScriptProblem) return error;
    throw error;
  }
}

async function readBlock(text: string, opening: Fence, fences: Fence[]): Promise<Script> {
  const closings = fences.filter((fence) => fence.start > opening.start && closes(opening, fence));
  const ends = [...closings.slice(0, MAX_CLOSINGS_TRIED).map(({ start }) => start), endWithoutMarks(text)];
  let problem: ScriptProblem | undefined;
  for (const end of ends) {
    const outcome = await attempt(readBetween(text, opening.end, end));
    if (outcome instanceof ScriptProblem) {
      problem = outcome;
      if (outcome.message.startsWith('Unterminated')) continue;
      break;
    }
    const second = fences.find(({ start, language }) => start > end && SCRIPT_LANGUAGE.test(language));
    if (second)
      throw new ScriptProblem('There is more than one block of code; send one script', second.start);
    return outcome;
  }
  throw problem as ScriptProblem;
}

/** Three backticks are valid JavaScript: an empty template, which is the tag of another. */
function readsFenceAsCode({ places }: Script): boolean {
  return places.some(
    ({ node }) => node.type === 'TaggedTemplateExpression' && node.tag.type === 'TemplateLiteral',
  );
}

/** Whether `before` ends inside a template or a comment, as far as can be told without parsing it. */
function looksOpen(before: string): boolean {
  const backticks = before.replace(/\\.|`{3,}/g, '').split('`').length - 1;
  return backticks % 2 === 1 || before.lastIndexOf('\n/*') > before.lastIndexOf('*/');
}

/** `text` has been through `cleanText`. */
export async function findScript(text: string): Promise<Script> {
  const fences = fencesIn(text);
  const [first] = fences;
  if (first === undefined) return readBetween(text, 0, text.length);

  const oneLine = first.rest.includes('```') ? ONE_LINE_OPENING.exec(text) : null;
  if (oneLine) return readBetween(text, oneLine[0].length, text.indexOf('```', oneLine[0].length));

  const before = text.slice(0, first.start);
  if (before.trim() !== '') {
    const whole = await attempt(readBetween(text, 0, text.length));
    const isInsideCode = looksOpen(`\n${before}`);
    if (!(whole instanceof ScriptProblem) && (isInsideCode || !readsFenceAsCode(whole))) return whole;
    if (whole instanceof ScriptProblem && isInsideCode) throw whole;
    const isOnlyClosing = fences.length === 1 && text.slice(first.end).trim() === '';
    if (isOnlyClosing) return readBetween(text, 0, first.start);
  }
  const openings = openingsAmong(fences);
  const opening =
    openings.find(({ language }) => SCRIPT_LANGUAGE.test(language)) ??
    openings.find(({ language }) => language === '') ??
    first;
  return readBlock(text, opening, fences);
}
