/**
 * Keeps the start of what a command prints, and takes the configured secrets out of it.
 * @module
 */
import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { boundReason, TRUNCATION_MARK } from '../../../shared/reason.js';
import type { Redactor } from '../../support/redaction/redactor.js';

/** Of both streams together, in UTF-8 bytes. */
const MAX_OUTPUT_BYTES = 64 * 1024;

/** More than is shown, so that a secret that lies across the cut is seen whole. */
const KEPT_BYTES = 2 * MAX_OUTPUT_BYTES;

export interface Captured {
  /** Ends in the mark of a cut if `truncated`. */
  text: string;
  truncated: boolean;
}

/** Keeps reading past the limit, so that the command does not block. The function returns the output so far. */
export function capture(stream: Readable): () => Captured {
  const decoder = new StringDecoder();
  let text = '';
  let bytes = 0;
  stream.on('data', (chunk: Buffer) => {
    if (bytes < KEPT_BYTES) text += decoder.write(chunk.subarray(0, KEPT_BYTES - bytes));
    bytes += chunk.length;
  });
  return () => {
    const truncated = bytes > KEPT_BYTES;
    return { text: text + (truncated ? TRUNCATION_MARK : decoder.end()), truncated };
  };
}

/** Redacts both streams and cuts them to the limit. Each gets half of it, plus what the other leaves unused. */
export function limitOutput(
  stdout: Captured,
  stderr: Captured,
  redactor: Redactor,
): { stdout: string; stderr: string; truncated: boolean } {
  const output = redactor.removeConfigured(stdout.text, stdout.truncated);
  const errors = redactor.removeConfigured(stderr.text, stderr.truncated);
  const reserved = Math.min(Buffer.byteLength(errors), MAX_OUTPUT_BYTES / 2);
  const shownOutput = boundReason(output, MAX_OUTPUT_BYTES - reserved);
  const shownErrors = boundReason(errors, MAX_OUTPUT_BYTES - Buffer.byteLength(shownOutput));
  const truncated = stdout.truncated || stderr.truncated || shownOutput !== output || shownErrors !== errors;
  return { stdout: shownOutput, stderr: shownErrors, truncated };
}
