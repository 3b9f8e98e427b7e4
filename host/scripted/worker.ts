/**
 * One sandbox thread with no host around it. Whoever drives it chooses each seed, clock reading and delivery,
 * so a run is the same every time. It takes one turn at a time.
 * @module
 */
import { PeerwardError } from '../../shared/errors.js';
import {
  isClosing,
  type ClosingEvent,
  type Command,
  type PeerSpec,
  type RunEvent,
} from '../../shared/worker-messages.js';
import { NO_LANE, type Lane, type WorkSource } from '../core/seams/pool.js';
import { ThreadPool } from '../pools/thread/thread-pool.js';

interface Turn {
  command: Command;
  isTaken: boolean;
  onEvent(event: RunEvent): void;
  close(event: ClosingEvent): void;
  reject(error: PeerwardError): void;
}

export class ScriptedWorker implements WorkSource {
  readonly #pool = new ThreadPool(1);
  readonly #specs = new Map<number, PeerSpec>();
  #lane: Lane | undefined;
  #turn: Turn | undefined;
  #lastId = 0;

  constructor() {
    this.#pool.open(this);
  }

  /** For a run or a peer. */
  newId(): number {
    return ++this.#lastId;
  }

  /** Rejects if the thread cannot start, since that says nothing about the peer. */
  turn(command: Command, onEvent: Turn['onEvent']): Promise<ClosingEvent> {
    if (command.type === 'load') this.#specs.set(command.peer, command.spec);
    return new Promise((close, reject) => {
      this.#turn = { command, isTaken: false, onEvent, close, reject };
      this.#pool.wake();
    });
  }

  /** Frees a run that is left waiting. */
  drop(run: number): void {
    this.#lane?.cancel(run);
  }

  forget(peer: number): void {
    this.#specs.delete(peer);
    this.#pool.forget(peer);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#pool.close();
  }

  get hasWork(): boolean {
    return this.#turn?.isTaken === false;
  }

  take(lane: Lane): Command | undefined {
    if (!this.#turn || this.#turn.isTaken) return undefined;
    this.#lane = lane;
    this.#turn.isTaken = true;
    return this.#turn.command;
  }

  putBack(commands: readonly Command[]): void {
    if (this.#turn && commands.includes(this.#turn.command)) this.#turn.isTaken = false;
    this.#pool.wake();
  }

  emit(event: RunEvent): boolean {
    const turn = this.#turn;
    if (turn?.command.run !== event.run) return false;
    if (!isClosing(event)) {
      turn.onEvent(event);
      return true;
    }
    this.#turn = undefined;
    const hasNoThread = this.#lane === NO_LANE && event.type === 'failed';
    if (hasNoThread) turn.reject(new PeerwardError('ERR_CRASHED', event.fault.message));
    else turn.close(event);
    return event.type === 'waiting';
  }

  specOf(peer: number): PeerSpec | undefined {
    return this.#specs.get(peer);
  }
}
