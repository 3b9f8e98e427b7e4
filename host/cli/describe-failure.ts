/**
 * Formats a failure for people: its code and message, the author's line, the stack and the causes.
 * @module
 */
import { inspect } from 'node:util';
import { PeerwardError } from '../../shared/errors.js';
import { boundReason } from '../../shared/reason.js';
import { locationOf, type SourceLocation } from '../support/source-location.js';
import { escapeControls } from '../support/terminal-text.js';
import { messageWithFlags } from './flag-advice.js';

/** A peer chooses what it throws, and could otherwise bury the first line under megabytes. */
const MAX_CAUSES = 10;
const MAX_FRAMES = 12;
const MAX_TEXT_BYTES = 4096;

const FRAME = /^ {4}at .*$/gm;
const NODE_FRAME = /[ (]node:|[ (]<anonymous>\)?$/;

/** Every built file of peerward is in one folder. */
const OWN_FOLDER = new URL('.', import.meta.url).href;

/** How much of a long line is shown on each side of the caret, in UTF-16 units. */
const CONTEXT = 80;

const TWO_COLUMNS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}]/gu;

/** Indents every line but the first, so that untrusted text cannot imitate a line of peerward's own output. */
export function indentRest(text: string): string {
  return text.replaceAll('\n', '\n  ');
}

/** White space as wide as `text` is on a terminal. */
function blank(text: string): string {
  return escapeControls(text)
    .replace(/\p{Mark}/gu, '')
    .replace(TWO_COLUMNS, '  ')
    .replace(/[^\t]/gu, ' ');
}

/** Shows the line of the author's source, with a caret under the column. */
function describeLocation({ file, line, column, text }: SourceLocation): string[] {
  const place = `  ${file.replaceAll('\n', ' ')}:${line}:${column}`;
  const at = column - 1;
  // Only the start of a very long line is known.
  if (text === undefined || at > text.length) return [place];

  const before = at > CONTEXT ? `…${text.slice(at - CONTEXT, at)}` : text.slice(0, at);
  const after = text.length - at > CONTEXT ? `${text.slice(at, at + CONTEXT)}…` : text.slice(at);
  return [place, `  ${line} | ${before}${after}`, `  ${blank(String(line))} | ${blank(before)}^`];
}

function causesOf(error: Error): unknown[] {
  const causes: unknown[] = [];
  let cause = error.cause;
  while (cause !== undefined && !causes.includes(cause) && causes.length < MAX_CAUSES) {
    causes.push(cause);
    cause = cause instanceof Error ? cause.cause : undefined;
  }
  return causes;
}

/** The frames in a peer or a grants module: those above peerward's first. */
function framesOf(cause: unknown): string[] {
  if (!(cause instanceof Error)) return [];
  const all = String(cause.stack).replace(cause.message, '').match(FRAME) ?? [];
  const firstOwn = all.findIndex((frame) => frame.includes(OWN_FOLDER));
  const frames = all
    .slice(0, firstOwn === -1 ? undefined : firstOwn)
    .filter((frame) => !NODE_FRAME.test(frame));
  if (frames.length <= MAX_FRAMES) return frames;
  return [...frames.slice(0, MAX_FRAMES), `    … and ${frames.length - MAX_FRAMES} more`];
}

function bounded(text: string): string {
  return indentRest(boundReason(text, MAX_TEXT_BYTES));
}

function describeCause(cause: unknown, messageAbove: string): string[] {
  if (!(cause instanceof Error)) return [`Caused by ${bounded(inspect(cause))}`];
  const isRepeat = messageAbove.endsWith(cause.message);
  const heading = isRepeat ? [] : [`Caused by ${bounded(String(cause))}`];
  const hasData = !(cause instanceof PeerwardError) && Object.keys(cause).length > 0;
  const data = hasData ? [`  ${bounded(inspect({ ...cause }, { depth: 4 }))}`] : [];
  return [...heading, ...framesOf(cause), ...data];
}

/** A PeerwardError's message often ends with that of its cause, which is then not printed again. */
function ownMessageOf(error: unknown): string {
  return error instanceof PeerwardError ? error.message : '';
}

/** The separate errors behind one that reports several mistakes in a document. */
function mistakesOf({ code, cause }: PeerwardError): PeerwardError[] {
  const errors: unknown[] = code === 'ERR_OPTIONS' && cause instanceof AggregateError ? cause.errors : [];
  return errors.filter((error) => error instanceof PeerwardError);
}

/** A registry's failure is shown under its own code, such as R0002. */
function headingOf({ code, kind }: PeerwardError): string {
  return code === 'ERR_PROTOCOL' ? code : (kind ?? code);
}

export function describeFailure(error: PeerwardError): string {
  const mistakes = mistakesOf(error);
  if (mistakes.length > 0) return mistakes.map(describeFailure).join('\n');
  const location = locationOf(error);
  // For bad usage the message says all, unless the user's own code threw.
  const causes = causesOf(error).filter(
    (cause) => error.code !== 'ERR_OPTIONS' || framesOf(cause).length > 0,
  );
  return [
    `${headingOf(error)}: ${indentRest(messageWithFlags(error))}`,
    ...(location ? describeLocation(location) : []),
    ...causes.flatMap((cause, index) => describeCause(cause, ownMessageOf(causes[index - 1] ?? error))),
  ].join('\n');
}
