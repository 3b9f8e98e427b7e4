/**
 * Reads one input: JSON in UTF-8, with bytes in the library's own form.
 * @module
 */
import { isUtf8 } from 'node:buffer';
import { createReadStream, fstatSync } from 'node:fs';
import { messageOf, PeerwardError } from '../../shared/errors.js';
import { BYTES_PER_MB } from '../../shared/limits.js';
import { quote } from '../../shared/options.js';
import { boundReason } from '../../shared/reason.js';
import { decodeValue } from '../../shared/values/decode.js';
import { tooDeep } from '../../shared/values/format.js';
import { nodeBase64 } from '../../shared/values/node-base64.js';
import { findJsonMistake, hasLongNumber } from '../support/documents/json-mistake.js';
import { showPath, type FieldPath } from '../support/documents/problems.js';

export const STANDARD_INPUT = '-';

/** Largest input file or line. It is twice what any profile holds, which leaves room for white space. */
export const MAX_INPUT_BYTES = 128 * BYTES_PER_MB;

/** Longer ones would push the advice out of a message. */
const MAX_SHOWN_PATH_BYTES = 72;
const MAX_SHOWN_NUMBER_BYTES = 40;

const READ_ADVICE: Record<string, string> = {
  ENOENT: 'it does not exist; a relative path starts at the working directory',
  EISDIR: 'it is a folder; name a file',
};

export function nameOfFile(path: string): string {
  return path === STANDARD_INPUT ? 'standard input' : quote(path);
}

/** Does not read, since a pipe may never close. A socket does not count, because Node gives one to any child. */
export function isStandardInputRedirected(): boolean {
  const stats = fstatSync(0);
  return stats.isFIFO() || (stats.isFile() && stats.size > 0);
}

export function inputTooLarge(subject: string): PeerwardError {
  const size = `${MAX_INPUT_BYTES / BYTES_PER_MB} MiB`;
  return new PeerwardError('ERR_OPTIONS', `${subject} is larger than ${size}; split it into smaller inputs`);
}

export function notUtf8(subject: string): PeerwardError {
  const advice = 'save it as UTF-8 (the > of Windows PowerShell writes UTF-16; use Out-File -Encoding utf8)';
  return new PeerwardError('ERR_OPTIONS', `${subject} is not UTF-8 text; ${advice}`);
}

export async function* chunksOf(path: string): AsyncGenerator<Buffer> {
  try {
    yield* path === STANDARD_INPUT ? process.stdin : createReadStream(path);
  } catch (cause) {
    const reason = READ_ADVICE[(cause as NodeJS.ErrnoException).code ?? ''] ?? messageOf(cause);
    throw new PeerwardError('ERR_OPTIONS', `cannot read ${nameOfFile(path)}: ${reason}`, { cause });
  }
}

/** Decodes UTF-8. A zero byte is taken as a sign of UTF-16, since JSON never contains one. */
export function textOf(bytes: Buffer, subject: string): string {
  if (!isUtf8(bytes) || bytes.includes(0)) throw notUtf8(subject);
  return bytes.toString();
}

/** Says where in a text an offset is. */
type Locate = (text: string, offset: number) => string;

function lineAndColumn(text: string, offset: number): string {
  let line = 1;
  let lineStart = 0;
  for (let at = 0; at < offset; at++) {
    const endsLine = text[at] === '\n' || (text[at] === '\r' && text[at + 1] !== '\n');
    if (!endsLine) continue;
    line += 1;
    lineStart = at + 1;
  }
  return `line ${line}, column ${offset - lineStart + 1}`;
}

/** Drops a byte order mark and any kind of white space around the value, but leaves the value on its line. */
function withoutPadding(given: string): string {
  const text = given.replace(/^\uFEFF/, '').trimEnd();
  const value = text.trimStart();
  return text.slice(0, text.length - value.length).replace(/[^ \t\r\n]/g, ' ') + value;
}

/** The message of `JSON.parse`. It may quote the input, which is safe here because the input is the user's own. */
function syntaxProblemIn(text: string): string {
  try {
    JSON.parse(text);
    return '';
  } catch (error) {
    // Some versions of Node add a line and column to some messages.
    const message = messageOf(error).replace(/ \(line \d+ column \d+\)$/, '');
    return message.replace(/\s+/g, ' ');
  }
}

function describeNumber(written: string, path: FieldPath, place: string): string {
  const field = boundReason(showPath(['input', ...path]), MAX_SHOWN_PATH_BYTES);
  const change = `${boundReason(written, MAX_SHOWN_NUMBER_BYTES)} would be read as ${Number(written)}`;
  return `has a number that would change at ${field} (${place}); quote it as a string, since ${change}`;
}

/** `advice` follows a syntax error. */
export function parseInput(
  given: string,
  subject: string,
  advice: string,
  locate: Locate = lineAndColumn,
): unknown {
  const text = withoutPadding(given);
  if (text === '') throw new PeerwardError('ERR_OPTIONS', `${subject} is empty; pass one JSON value`);

  function refuseAnyMistake(): void {
    const mistake = findJsonMistake(text);
    if (!mistake) return;
    if (mistake.kind === 'depth') throw new PeerwardError('ERR_OPTIONS', tooDeep(subject).message);
    const place = locate(text, mistake.offset);
    const problem =
      mistake.kind === 'number'
        ? describeNumber(mistake.written, mistake.path, place)
        : `is not JSON at ${place} (${syntaxProblemIn(text)}); ${advice}`;
    throw new PeerwardError('ERR_OPTIONS', `${subject} ${problem}`);
  }

  // Most inputs have no mistake and no long number, and need only the quicker parser.
  if (hasLongNumber(text)) refuseAnyMistake();
  try {
    return decodeValue(text, subject, nodeBase64);
  } catch (error) {
    refuseAnyMistake();
    throw new PeerwardError('ERR_OPTIONS', messageOf(error));
  }
}

export async function readTextInput(path: string): Promise<string> {
  const subject = nameOfFile(path);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunksOf(path)) {
    size += chunk.length;
    if (size > MAX_INPUT_BYTES) throw inputTooLarge(subject);
    chunks.push(chunk);
  }
  return textOf(Buffer.concat(chunks), subject);
}

/** The value of `--input` or `--input-file`. `fileAdvice` follows a syntax error in the file. */
export async function readInput(
  { input, inputFile }: { input?: string; inputFile?: string },
  fileAdvice: string,
): Promise<unknown> {
  if (inputFile !== undefined)
    return parseInput(await readTextInput(inputFile), nameOfFile(inputFile), fileAdvice);
  if (input === undefined) return undefined;
  return parseInput(input, '--input', 'check that the shell keeps its double quotes, or use --input-file');
}
