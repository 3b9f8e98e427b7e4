/**
 * The commands that a lane has sent and its worker has not yet closed, oldest first. A lane sends some work ahead, so that
 * the worker need not wait for the host between turns, but not so much that it is stuck behind a long turn.
 * @module
 */
import { LONG_TURN_MS, payloadLength, type Command } from '../../shared/worker-messages.js';

const MAX_COMMANDS_FOR_EACH_SLOT = 64;

export interface WindowLimits {
  /** How many turns the worker runs at once. */
  slots: number;
  /** Each slot may have this many commands, however large, unless its turns are long. */
  minCommands: number;
  /** Beyond those, each slot is sent about this much work, judged by the worker's recent turns. */
  workAheadMs: number;
  /** In characters, for all the slots together. */
  maxLength: number;
  /** What a turn is taken to last before any has been seen. */
  firstTurnMs: number;
}

/** `Notes` is what the lane keeps with each command. */
export type Sent<Notes> = Notes & { readonly command: Command };

export class SendWindow<Notes> {
  readonly sent: Sent<Notes>[] = [];
  /** Set by the lane while a turn is known to be long. The next turn to close clears it. */
  isStalled = false;
  readonly #limits: WindowLimits;
  #length = 0;
  #meanTurnMs: number;

  constructor(limits: WindowLimits) {
    this.#limits = limits;
    this.#meanTurnMs = limits.firstTurnMs;
  }

  get hasRoom(): boolean {
    const { slots, minCommands, workAheadMs, maxLength } = this.#limits;
    const ahead = this.sent.length / slots;
    if (ahead < 1) return true;
    if (this.isStalled || this.#meanTurnMs > LONG_TURN_MS || ahead >= MAX_COMMANDS_FOR_EACH_SLOT)
      return false;
    return ahead < minCommands || (ahead * this.#meanTurnMs < workAheadMs && this.#length < maxLength);
  }

  add(entry: Sent<Notes>): void {
    this.sent.push(entry);
    this.#length += payloadLength(entry.command);
  }

  indexOf(run: number): number {
    return this.sent.findIndex(({ command }) => command.run === run);
  }

  /** Removes `count` commands, from the one at `index` on, and gives them. An index of -1 removes none. */
  remove(index: number, count: number = Infinity): Command[] {
    const commands = index === -1 ? [] : this.sent.splice(index, count).map(({ command }) => command);
    for (const command of commands) this.#length -= payloadLength(command);
    return commands;
  }

  /** Removes a command whose turn has closed. One very long turn is soon forgotten. */
  close(index: number, turnMs: number): void {
    this.remove(index, 1);
    this.isStalled = false;
    this.#meanTurnMs += (Math.min(turnMs, 4 * LONG_TURN_MS) - this.#meanTurnMs) / 4;
  }
}
