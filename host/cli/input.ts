/**
 * Reads one input: JSON in UTF-8, with bytes in the library's own form.
 * @module
 */
import { isUtf8 } from 'node:buffer';
import { createReadStream, fstatSync } from 'node:fs';
import { messageOf, PeerwardError } from '../../shared/errors.js';
import { BYTES_PER_MB } from '../../shared/limits.js';
import { quote } from '../../shared/options.js';
import { decodeValue } from '../../shared/values/decode.js';
import { nodeBase64 } from '../../shared/values/node-base64.js';

export const STANDARD_INPUT = '-';

/** Largest input file or line. It is twice what any profile holds, which leaves room for white space. */
export const MAX_INPUT_BYTES = 128 * BYTES_PER_MB;

const READ_ADVICE: Record<string, string> = {
  ENOENT: 'it does not exist; a relative path starts at the working directory',
  EISDIR: 'it is a folder; name a file',
};

export function nameOfFile(path: string): string {
  return path === STANDARD_INPUT ? 'standard input' : quote(path);
}

/** Tells without reading, since a pipe may never close. A socket is what Node gives any child, so it is no sign. */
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

/** JSON never holds a zero byte, and UTF-16 is full of them. */
export function textOf(bytes: Buffer, subject: string): string {
  if (!isUtf8(bytes) || bytes.includes(0)) throw notUtf8(subject);
  return bytes.toString();
}

/** The library's message quotes no input. Here the input is the user's own, so the parser may. */
function syntaxProblemIn(text: string): string | undefined {
  try {
    JSON.parse(text);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** `advice` follows a syntax error. */
export function parseInput(given: string, subject: string, advice: string): unknown {
  // This also drops a byte order mark.
  const text = given.trim();
  if (text === '') throw new PeerwardError('ERR_OPTIONS', `${subject} is empty; give one JSON value`);
  try {
    return decodeValue(text, subject, nodeBase64);
  } catch (error) {
    const problem = syntaxProblemIn(text);
    const message = problem ? `${subject} is not JSON (${problem}); ${advice}` : messageOf(error);
    throw new PeerwardError('ERR_OPTIONS', message);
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
