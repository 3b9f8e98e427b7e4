/**
 * A failure as people read it: its code and message, the author's line, the stack and the causes.
 * @module
 */
import { inspect } from 'node:util';
import { PeerwardError } from '../../shared/errors.js';
import { boundReason } from '../../shared/reason.js';
import { locationOf } from '../support/source-location.js';
import { describeLocation } from './describe-location.js';
import { messageWithFlags } from './flag-advice.js';

/** A peer chooses what it throws, and could otherwise bury the first line under megabytes. */
const MAX_CAUSES = 10;
const MAX_FRAMES = 12;
const MAX_TEXT_BYTES = 4096;

const FRAME = /^ {4}at .*$/gm;
const NODE_FRAME = /[ (]node:|[ (]<anonymous>\)?$/;

/** Every built file of peerward is in one folder. */
const OWN_FOLDER = new URL('.', import.meta.url).href;

/** Indents all lines but the first, so that none can pass for a line of peerward's. */
export function indentRest(text: string): string {
  return text.replaceAll('\n', '\n  ');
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

/** peerward's messages often end in their cause's, which then needs no line of its own. */
function ownMessageOf(error: unknown): string {
  return error instanceof PeerwardError ? error.message : '';
}

/** A document's mistakes, when one error stands for them all. */
function mistakesOf({ code, cause }: PeerwardError): PeerwardError[] {
  const errors: unknown[] = code === 'ERR_OPTIONS' && cause instanceof AggregateError ? cause.errors : [];
  return errors.filter((error) => error instanceof PeerwardError);
}

/** A registry's failure goes by its own code. */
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
