/**
 * All output of a command passes through here, so that terminal control characters are escaped.
 * @module
 */
import { Console } from 'node:console';
import { clearLine, cursorTo } from 'node:readline';
import { Writable } from 'node:stream';
import { EXIT } from './exit-codes.js';
import { escapeControls } from '../support/terminal-text.js';

const { stdout, stderr } = process;

let isStatusShown = false;

export function clearStatus(): void {
  if (!isStatusShown) return;
  isStatusShown = false;
  cursorTo(stderr, 0);
  clearLine(stderr, 0);
}

export function canShowStatus(): boolean {
  return stderr.isTTY && process.env.TERM !== 'dumb';
}

/** Shows a line on standard error, which must be a terminal, until anything else is written there. */
export function showStatus(text: string): void {
  clearStatus();
  stderr.write(escapeControls(text));
  isStatusShown = true;
}

/** Writes a result, and a line break, to standard output. */
export function print(text: string): void {
  if (stdout.isTTY) clearStatus();
  stdout.write(`${escapeControls(text)}\n`);
}

/** Writes text that must keep its digest. Control characters are escaped only for a terminal. */
export function printExactly(text: string): void {
  stdout.write(stdout.isTTY ? escapeControls(text) : text);
}

/** Writes a line that is not a result, such as a log or an error, to standard error. */
export function printNote(text: string): void {
  clearStatus();
  stderr.write(`${escapeControls(text)}\n`);
}

export function warn(text: string): void {
  printNote(`warning: ${text}`);
}

/** Resolves once the readers have taken all that was written. */
export async function flush(): Promise<void> {
  for (const stream of [stdout, stderr]) {
    const error = stream.writableLength > 0 ? await written(stream) : stream.errored;
    // The stream's own event would come too late for a command that is about to exit.
    if (error && stream === stdout) endOnLostOutput(error);
  }
}

function written(stream: Writable): Promise<Error | null | undefined> {
  return new Promise((resolve) => stream.write('', resolve));
}

function endOnLostOutput(error: NodeJS.ErrnoException): never {
  // A reader such as `head` has all that it wants.
  if (error.code === 'EPIPE' || error.code === 'ECONNRESET') process.exit();
  printNote(`cannot write to standard output: ${error.message}`);
  process.exit(EXIT.badUsage);
}

/** Also routes Node's warnings and a grant's `console` through `printNote`, since either may quote a peer. */
export function takeOverOutput(): void {
  stdout.on('error', endOnLostOutput);
  // Results are still wanted when nobody reads standard error.
  stderr.on('error', () => undefined);
  process.removeAllListeners('warning').on('warning', ({ message }) => warn(message));
  const notes = new Writable({
    write(chunk: Buffer, _encoding, done): void {
      printNote(chunk.toString().replace(/\n$/, ''));
      done();
    },
  });
  globalThis.console = new Console(notes);
}
