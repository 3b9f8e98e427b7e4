/**
 * Reads one input from each line of a stream, no faster than they are asked for. `node:readline` is not used, because
 * it buffers a line of any length and hides bytes that are not UTF-8.
 * @module
 */
import { PeerwardError } from '../../shared/errors.js';
import {
  chunksOf,
  inputTooLarge,
  MAX_INPUT_BYTES,
  nameOfFile,
  notUtf8,
  parseInput,
  textOf,
} from './input.js';

interface InputLine {
  /** Counts from 1, blank lines too. */
  number: number;
  /** Throws if the line holds no value. */
  read(): unknown;
}

const SUBJECT = 'the line';

/** White space, after a byte order mark if there is one. */
const BLANK = /^(?:\xEF\xBB\xBF)?[ \t]*$/;

/** How an array or an object that is laid out over many lines begins. No whole value looks like this. */
const OPENING = /^(?:\xEF\xBB\xBF)?[ \t]*(?:[[{]|\[.*[,[{])[ \t]*$/;

/** Yields lines with one character for each byte, and `undefined` for a line that is too long to keep. */
export async function* splitLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<string | undefined> {
  let line: string | undefined = '';
  let endedInReturn = false;
  for await (const chunk of chunks) {
    const text = chunk.toString('latin1');
    const parts = text.slice(endedInReturn && text.startsWith('\n') ? 1 : 0).split(/\r\n?|\n/);
    endedInReturn = text.endsWith('\r');
    for (const [index, part] of parts.entries()) {
      if (index > 0) {
        yield line;
        line = '';
      }
      line = line === undefined || line.length + part.length > MAX_INPUT_BYTES ? undefined : line + part;
    }
  }
  if (line !== '') yield line;
}

/** The report of a line already has its number. */
function columnOf(_line: string, offset: number): string {
  return `column ${offset + 1}`;
}

function readLine(line: string | undefined): unknown {
  if (line === undefined) throw inputTooLarge(SUBJECT);
  const text = textOf(Buffer.from(line, 'latin1'), SUBJECT);
  return parseInput(text, SUBJECT, 'put one whole JSON value on each line', columnOf);
}

/** Refuses pretty-printed JSON. Some of its lines are valid JSON by chance, and must not be used as inputs. */
function checkFirstLine(line: string, path: string): void {
  if (!OPENING.test(line)) return;
  const [kind, filter] = line.includes('[') ? ['array', '.[]'] : ['object', '.'];
  const problem = `${nameOfFile(path)} starts a JSON ${kind} that spans lines, and --each takes one value a line`;
  throw new PeerwardError(
    'ERR_OPTIONS',
    `${problem}; convert it with jq -c '${filter}', or leave out --each`,
  );
}

export async function* inputLinesOf(path: string): AsyncGenerator<InputLine> {
  let number = 0;
  let isFirst = true;
  for await (const line of splitLines(chunksOf(path))) {
    number += 1;
    // Every line of UTF-16 would fail, so say it once.
    if (number === 1 && (line?.includes('\0') || line?.startsWith('\xFF\xFE')))
      throw notUtf8(nameOfFile(path));
    if (line !== undefined && BLANK.test(line)) continue;
    if (isFirst) checkFirstLine(line ?? '', path);
    isFirst = false;
    yield { number, read: () => readLine(line) };
  }
}
