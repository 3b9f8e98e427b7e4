/**
 * Mistakes in a document, and the errors that report them by file, line and field.
 * @module
 */
import { basename, relative } from 'node:path';
import { PeerwardError } from '../../../shared/errors.js';
import { setLocation, type SourceLocation } from '../source-location.js';
import { isInside } from '../paths.js';
import { looksSecret, showName } from './mask-secrets.js';

/** The path to a field, from the top of a document. */
export type FieldPath = readonly (string | number)[];

export interface Problem {
  path: FieldPath;
  /** What is wrong with the field, and how to fix it. It must not quote what may be a secret. */
  problem: string;
  /** Whether the field's value may be shown in its line. */
  showsValue?: boolean;
}

/** More mistakes than this are not listed. */
export const MAX_PROBLEMS = 100;

/** A longer path would push the advice out of a message. */
const MAX_SHOWN_PATH = 80;

const PLAIN_NAME = /^[\w$-]{1,64}$/;

/** A file's path as it stands in a message. */
export function showFile(file: string): string {
  const shown = isInside('.', file) ? relative('.', file) || '.' : file;
  return shown.length > MAX_SHOWN_PATH ? `…/${basename(file)}` : shown;
}

function showStep(step: string | number): string {
  if (typeof step === 'number') return `[${step}]`;
  return `.${PLAIN_NAME.test(step) && !looksSecret(step) ? step : showName(step)}`;
}

/** Such as `peers.pricing.modules[0]`. */
export function showPath(path: FieldPath): string {
  return path.map(showStep).join('').replace(/^\./, '');
}

/** Such as `peerward.yaml:4: peers.pricing.from`. */
export function showPlace({ file, line }: SourceLocation, path: FieldPath): string {
  const field = showPath(path);
  return `${showFile(file)}:${line}${field === '' ? '' : `: ${field}`}`;
}

export function errorAt(
  location: SourceLocation,
  { path, problem }: Problem,
  cause?: unknown,
): PeerwardError {
  const message = `${showPlace(location, path)}: ${problem}`;
  const error = new PeerwardError('ERR_OPTIONS', message, cause === undefined ? {} : { cause });
  setLocation(error, location);
  return error;
}

/** One error for several: the first in the file is its message, and its cause is an `AggregateError` of all. */
export function errorOfAll(found: (Problem & { location: SourceLocation })[]): PeerwardError {
  const sorted = found.toSorted(({ location: a }, { location: b }) => a.line - b.line || a.column - b.column);
  const errors = sorted.map(({ location, ...problem }) => errorAt(location, problem));
  const cause = new AggregateError(errors, errors.map(({ message }) => message).join('\n'));
  return errorAt(sorted[0]!.location, sorted[0]!, cause);
}
