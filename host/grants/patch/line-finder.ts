/**
 * Searches one file's lines, within a number of steps that grows with the file.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';

/** Only a file and a patch made of the same few lines come near this. */
const STEPS_FOR_EACH_LINE = 32;
const BASE_STEPS = 1_000_000;

/** It must hold only for lines that are equal once trimmed. */
type Likeness = (wanted: string, line: string) => boolean;

const isEqual: Likeness = (wanted, line) => wanted === line;

export class LineFinder {
  readonly #path: string;
  #stepsLeft: number;
  /** By trimmed text. Not made for a patch whose line numbers are right. */
  #places: Map<string, number[]> | undefined;

  constructor(
    readonly lines: readonly string[],
    path: string,
  ) {
    this.#path = path;
    this.#stepsLeft = BASE_STEPS + STEPS_FOR_EACH_LINE * lines.length;
  }

  fitsAt(wanted: readonly string[], start: number, isSame: Likeness = isEqual): boolean {
    if (start < 0 || start + wanted.length > this.lines.length) return false;
    const differing = wanted.findIndex((text, offset) => !isSame(text, this.lines[start + offset]!));
    this.#spend(1 + (differing === -1 ? wanted.length : differing));
    return differing === -1;
  }

  /** Every start of `wanted`, which is not empty, in order. */
  findAll(wanted: readonly string[], isSame: Likeness = isEqual): number[] {
    const places = wanted.map((text) => this.#placesOf(text));
    const rarest = places.reduce((best, each, at) => (each.length < places[best]!.length ? at : best), 0);
    return places[rarest]!.map((place) => place - rarest).filter((start) =>
      this.fitsAt(wanted, start, isSame),
    );
  }

  /** Whether any line is `text`, but for white space around it. */
  has(text: string): boolean {
    return this.#placesOf(text).length > 0;
  }

  /** The lines that are `anchor` but for indentation or, failing that, begin with it. */
  findAnchor(anchor: string): number[] {
    const equal = this.#placesOf(anchor);
    this.#spend(equal.length || this.lines.length);
    if (equal.length > 0) return equal;
    return [...this.lines.keys()].filter((at) => this.lines[at]!.trimStart().startsWith(anchor));
  }

  #placesOf(text: string): number[] {
    if (!this.#places) {
      this.#places = new Map();
      for (const [at, line] of this.lines.entries()) {
        const places = this.#places.get(line.trim());
        if (places) places.push(at);
        else this.#places.set(line.trim(), [at]);
      }
    }
    return this.#places.get(text.trim()) ?? [];
  }

  #spend(steps: number): void {
    if ((this.#stepsLeft -= steps) >= 0) return;
    const problem = 'repeats its lines too often to search for the hunks; use correct line numbers';
    throw new PeerwardError('ERR_LIMIT', `${quote(this.#path)} ${problem}`);
  }
}
