/**
 * What an MCP server writes to its standard error. Whole lines are passed on, redacted and at a bounded rate, and the
 * last few are kept to explain a failure.
 * @module
 */
import type { Redactor } from '../../../support/redaction/redactor.js';

const MAX_LINE_BYTES = 1024;

/** More of a line is held than is shown, so that a secret at the cut is still recognised. */
const MAX_HELD_LENGTH = 8 * MAX_LINE_BYTES;

const LINES_PER_SECOND = 100;
const KEPT_LINES = 10;

export class ServerLog {
  #partial = '';
  #last: string[] = [];
  #secondStartedAt = -Infinity;
  #linesThisSecond = 0;

  constructor(
    readonly redactor: Redactor,
    readonly print: (line: string) => void,
  ) {}

  write(text: string): void {
    const lines = (this.#partial + text).split('\n');
    this.#partial = lines.pop()!.slice(0, MAX_HELD_LENGTH);
    for (const line of lines) {
      if (line.trim() !== '') this.#add(line.slice(0, MAX_HELD_LENGTH));
    }
  }

  /** The latest lines, redacted, with one that has no line break yet. */
  lastLines(): string[] {
    return [...this.#last, this.#partial].map((line) => this.#show(line)).filter((line) => line !== '');
  }

  #add(line: string): void {
    this.#last = [...this.#last, line].slice(-KEPT_LINES);
    const now = performance.now();
    if (now - this.#secondStartedAt >= 1000) {
      this.#secondStartedAt = now;
      this.#linesThisSecond = 0;
    }
    this.#linesThisSecond += 1;
    if (this.#linesThisSecond <= LINES_PER_SECOND) this.print(this.#show(line));
    else if (this.#linesThisSecond === LINES_PER_SECOND + 1)
      this.print(`(more than ${LINES_PER_SECOND} lines in a second; the rest are left out)`);
  }

  #show(line: string): string {
    return this.redactor.redactAndCut(line.trimEnd(), MAX_LINE_BYTES).text;
  }
}
