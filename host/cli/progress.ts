/**
 * Counts answered lines, and shows the count when standard error is a terminal.
 * @module
 */
import { isatty } from 'node:tty';
import { canShowStatus, clearStatus, showStatus, tell } from './output.js';

const REDRAW_MS = 100;

export class Progress {
  readonly #redraw: NodeJS.Timeout | undefined;
  #done = 0;
  #failed = 0;

  constructor({ readsStandardInput }: { readsStandardInput: boolean }) {
    // Redrawing would wipe out input that is being typed.
    const isTyped = readsStandardInput && isatty(0);
    if (!canShowStatus() || isTyped) return;
    this.#redraw = setInterval(() => showStatus(`${this.#done} done, ${this.#failed} failed`), REDRAW_MS);
  }

  count(hasFailed: boolean): void {
    this.#done += 1;
    if (hasFailed) this.#failed += 1;
  }

  end(): void {
    clearInterval(this.#redraw);
    clearStatus();
    if (this.#failed > 0) tell(`${this.#failed} of ${this.#done} inputs failed`);
  }
}
