/**
 * How far a run has got, and how far its current worker has. The two differ after a worker is lost: the next one
 * repeats the run from its log, and whatever it says a second time is checked and then ignored.
 * @module
 */
import { PeerwardError } from '../../../../shared/errors.js';
import { LogBudget } from '../../../../shared/log-budget.js';
import { LOG_LEVELS, type LogEntry } from '../../../../shared/receipt.js';
import type { Delivery, GrantEvent, GrantRequest } from '../../../../shared/worker-messages.js';
import { brokenWorker, type Past } from './events.js';
import { intoTurns } from './inbox.js';
import { ENTRY_LENGTH, RunLog, type LogRoom } from './run-log.js';

interface Counts {
  turns: number;
  requests: number;
  logs: number;
}

export class Progress {
  /** The peer's console output, as it wrote it. */
  readonly logs: LogEntry[] = [];
  logsLength = 0;
  /** How the worker departed from the log, if it did. */
  divergence: { logged: GrantRequest | undefined; made: GrantRequest | undefined } | undefined;
  readonly #room: LogRoom;
  readonly #logBytes: number;
  readonly #ofRun: Counts = { turns: 0, requests: 0, logs: 0 };
  #ofWorker: Counts = { turns: 0, requests: 0, logs: 0 };
  #log: RunLog | undefined;
  #logBudget: LogBudget | undefined;

  constructor(room: LogRoom, logBytes: number) {
    this.#room = room;
    this.#logBytes = logBytes;
  }

  /** Made on first use, so a call that never waits does not pay for it. */
  get log(): RunLog {
    return (this.#log ??= new RunLog(this.#room));
  }

  get hasClosedTurn(): boolean {
    return this.#ofRun.turns > 0;
  }

  get hasRequestedGrant(): boolean {
    return this.#ofRun.requests > 0;
  }

  get isWorkerNew(): boolean {
    return this.#ofWorker.turns === 0;
  }

  get hasWorkerRequestedGrant(): boolean {
    return this.#ofWorker.requests > 0;
  }

  /** Whether the worker's next turn is one that an earlier worker finished. */
  get isRepeating(): boolean {
    return this.#ofWorker.turns < this.#ofRun.turns;
  }

  /** Whether the worker has done again all that the run had done. */
  get hasCaughtUp(): boolean {
    return !this.isRepeating && this.#ofWorker.requests >= this.#ofRun.requests;
  }

  /** A peer cannot tell where one turn ends and the next begins, so the worker repeats its past in a few large ones. */
  restore({ requests, deliveries, takenCount, logs }: Past): void {
    for (const entry of logs) this.addLog(entry);
    for (const request of requests) this.log.addRequest(request);
    for (const turn of intoTurns(deliveries.slice(0, takenCount ?? 0))) this.log.addTurn(turn);
    this.#ofRun.requests = requests.length;
    this.#ofRun.turns = takenCount === undefined ? 0 : 1 + this.log.turns.length;
    this.changeWorker();
  }

  /** For a worker that is repeating, and is not new. */
  get deliveriesToRepeat(): Delivery[] {
    return this.log.turns[this.#ofWorker.turns - 1] as Delivery[];
  }

  changeWorker(): void {
    this.#ofWorker = { turns: 0, requests: 0, logs: 0 };
  }

  /** A worker cuts logs itself, with a mark. This holds one that does not to twice the limit. Gives the entry if it is new. */
  addLog({ level, message }: LogEntry): LogEntry | undefined {
    if (this.#ofWorker.logs++ < this.#ofRun.logs) return undefined;
    this.#ofRun.logs++;
    const kept = (this.#logBudget ??= new LogBudget(2 * this.#logBytes)).fit(message);
    if (kept === undefined) return undefined;
    const entry: LogEntry = { level: LOG_LEVELS.includes(level) ? level : 'log', message: kept };
    this.logs.push(entry);
    this.logsLength += ENTRY_LENGTH + kept.length;
    return entry;
  }

  /** Says whether the request is new, and so must be carried out. Throws if it is out of order, or differs from the log. */
  addRequest(request: GrantEvent): boolean {
    if (request.grant !== this.#ofWorker.requests++)
      throw brokenWorker('repeated or skipped a request for a grant');
    if (request.grant < this.#ofRun.requests) {
      const logged = this.log.requests[request.grant];
      if (logged?.name !== request.name || logged.input !== request.input)
        throw this.#diverged(logged, request);
      return false;
    }
    if (this.isRepeating) throw this.#diverged(undefined, request);
    this.#ofRun.requests++;
    this.log.addRequest(request);
    return true;
  }

  /** Counts a turn that did not fail. Throws if the worker has done less than the run had. */
  addTurn(isLast: boolean): void {
    if (this.isRepeating ? isLast : this.#ofWorker.requests < this.#ofRun.requests) throw this.fellShort();
    this.#ofRun.turns = Math.max(this.#ofRun.turns, ++this.#ofWorker.turns);
  }

  /** The error for a worker that has stopped before it caught up. */
  fellShort(): PeerwardError {
    return this.#diverged(this.log.requests[this.#ofWorker.requests], undefined);
  }

  #diverged(logged: GrantRequest | undefined, made: GrantRequest | undefined): PeerwardError {
    this.divergence = { logged, made };
    const problem =
      "the call's worker was lost, and the call behaved differently when it was retried on another worker";
    return new PeerwardError('ERR_CRASHED', `${problem}; no grant was run again`);
  }

  release(): void {
    this.#log?.release();
  }
}
