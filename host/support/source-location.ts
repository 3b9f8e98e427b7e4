/**
 * Remembers which line of the author's source an error points at, for the command line to show.
 * It is kept beside the error, because an error's own fields belong to the peer that threw it.
 * @module
 */
import { displayLine, endOf } from './lines.js';

export interface SourceLocation {
  file: string;
  /** Lines and columns count from 1. */
  line: number;
  column: number;
  /** The text of that line, where the source is known. */
  text?: string;
}

/** `text` has been through `cleanText`. An offset in the white space at its end counts as the end of its code. */
export function locationAt(file: string, text: string, offset: number): SourceLocation {
  const { line, column } = endOf(`${text.trimEnd().slice(0, offset)}.`);
  return { file, line, column: column - 1, text: displayLine(text, line) ?? '' };
}

const locations = new WeakMap<object, SourceLocation>();

export function setLocation(error: Error, location: SourceLocation): void {
  locations.set(error, location);
}

export function locationOf(error: unknown): SourceLocation | undefined {
  return error instanceof Error ? locations.get(error) : undefined;
}
