/**
 * The gateway's log. Peers and clients choose parts of its text, so it is redacted and bounded. Entries that anyone can
 * cause without a key are rate limited.
 * @module
 */
import { messageOf } from '../../../shared/errors.js';
import { boundReason } from '../../../shared/reason.js';
import { Redactor } from '../../support/redaction/redactor.js';
import { emitWarning } from '../../support/process-warning.js';
import type { GatewayLogEntry, ServeOptions } from './types.js';

export type LogFields = Omit<GatewayLogEntry, 'time'>;

const MAX_LIMITED_ENTRIES = 10;
const LIMIT_PERIOD_MS = 10_000;

const NOT_PLAIN = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** Knows no configured secrets: the peer's own redactor has already removed those from a call's error. */
const redactor = new Redactor();

function warnOfThrow(thrown: unknown): void {
  emitWarning(`the gateway's log threw: ${messageOf(thrown)}`);
}

export class GatewayLog {
  readonly #sink: ServeOptions['log'];
  #limitedEntries = 0;
  #period: NodeJS.Timeout | undefined;

  constructor(sink: ServeOptions['log']) {
    this.#sink = sink;
  }

  write(note: LogFields): void {
    if (!this.#sink) return;
    const plain = Object.entries(note).map(([field, text]) => [
      field,
      boundReason(redactor.redact(text)).replace(NOT_PLAIN, ' '),
    ]);
    try {
      const outcome = this.#sink({
        time: new Date().toISOString(),
        ...(Object.fromEntries(plain) as LogFields),
      });
      if (outcome instanceof Promise) outcome.catch(warnOfThrow);
    } catch (thrown) {
      warnOfThrow(thrown);
    }
  }

  /** For what can be caused without a key. Past a few entries in a period, they are only counted. */
  writeRateLimited(note: LogFields): void {
    this.#period ??= setTimeout(() => this.endPeriod(), LIMIT_PERIOD_MS).unref();
    if (++this.#limitedEntries <= MAX_LIMITED_ENTRIES) this.write(note);
  }

  endPeriod(): void {
    const omitted = this.#limitedEntries - MAX_LIMITED_ENTRIES;
    clearTimeout(this.#period);
    this.#period = undefined;
    this.#limitedEntries = 0;
    if (omitted > 0) this.write({ event: 'gateway', message: `${omitted} more refusals were not logged` });
  }
}
