/**
 * What a patch asks for, in either format.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';

export interface HunkLine {
  kind: ' ' | '-' | '+';
  text: string;
  /** The line ended in CRLF, in a patch whose own lines do not. */
  hasReturn: boolean;
  lacksNewline?: true;
}

export interface Hunk {
  lines: HunkLine[];
  /** Where the patch says that it starts, counted from 0. */
  start?: number | undefined;
  /** Lines that it comes after, outermost first. */
  anchors: string[];
  isAtEnd: boolean;
  /** With nothing to place it by, it goes at the end of the file. */
  appends?: true;
  /** Why the patch may have been cut short in this hunk: blank lines make up its counts, or its last line is unended. */
  doubtfulEnd?: 'blank lines' | 'no newline';
}

export interface FileChange {
  operation: 'add' | 'update' | 'delete' | 'rename';
  /** The path afterwards, or the one that is deleted. */
  path: string;
  from?: string;
  /** `diff -u` names two files. This is the one to change if `path` does not exist. */
  otherName?: string | undefined;
  /** Set only if the patch states a mode. */
  isExecutable?: boolean | undefined;
  hunks: Hunk[];
}

/** The advice for a unified diff that may have been cut short. */
export const RESEND =
  'resend the whole patch inside a closed code fence, or with correct line counts and a newline at its end';

export function textsOf(lines: readonly HunkLine[]): string[] {
  return lines.map(({ text }) => text);
}

export function oldLinesOf({ lines }: Hunk): HunkLine[] {
  return lines.filter(({ kind }) => kind !== '+');
}

export function newLinesOf({ lines }: Hunk): HunkLine[] {
  return lines.filter(({ kind }) => kind !== '-');
}

/** `index` counts the patch's lines from 0. No message quotes one, since it may hold a secret. */
export function malformed(index: number, problem: string): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', `line ${index + 1} of the patch ${problem}`);
}
