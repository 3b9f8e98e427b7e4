/**
 * Hands a call's log entries to its `onLog` as the peer writes them: each once, in order, and redacted.
 * @module
 */
import { TRUNCATION_MARK } from '../../../shared/reason.js';
import type { LogEntry } from '../../../shared/receipt.js';
import { callHook } from '../../support/process-warning.js';
import type { Redactor } from '../../support/redaction/redactor.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';

export class LiveLogs {
  readonly #peer: LoadedPeer;
  readonly #onLog: (entry: LogEntry) => unknown;
  #shownCount = 0;

  constructor(peer: LoadedPeer, onLog: (entry: LogEntry) => unknown) {
    this.#peer = peer;
    this.#onLog = onLog;
  }

  /** Takes the next entry, as the peer wrote it. */
  show({ level, message }: LogEntry, redactor: Redactor): void {
    const [mapped = message] = this.#peer.code.mapStack.inLogs([message]);
    this.#shownCount++;
    const redacted = redactor.redact(mapped, message.endsWith(TRUNCATION_MARK));
    callHook('onLog', this.#onLog, { level, message: redacted });
  }

  /** Takes the logs of the call that has ended, already redacted, and shows those that were still waiting. */
  showRest(logs: LogEntry[]): void {
    for (const entry of logs.slice(this.#shownCount)) callHook('onLog', this.#onLog, { ...entry });
  }
}
