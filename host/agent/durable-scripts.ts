/**
 * Runs scripts as durable jobs, so that they can wait for approval across restarts. No sweep runs here: a script goes on
 * only inside `execute` or `answer`, and so only with the tools of the code tool that was asked. A sweep would resume
 * one user's script with another user's tools, where an application makes a code tool for each.
 * @module
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, PeerwardError } from '../../shared/errors.js';
import { quote } from '../../shared/options.js';
import type { LogEntry } from '../../shared/receipt.js';
import { unescapeToolKey } from '../../shared/tool-names.js';
import { abortError } from '../core/call/abort-watch.js';
import type { Grants } from '../core/api/types.js';
import type { HostAccess } from '../core/seams/host-access.js';
import { viewOf } from '../jobs/job-view.js';
import type { JobLog } from '../jobs/log/job-log.js';
import { isUnknown, type StoredRequest } from '../jobs/log/job-state.js';
import { isMethod, readArgument } from '../jobs/log/stored-values.js';
import { JobPeers } from '../jobs/run/job-peers.js';
import { NewJob } from '../jobs/run/new-job.js';
import { Runner } from '../jobs/run/runner.js';
import { timingIn } from '../jobs/run/timing.js';
import { findUse, openStoredJobs, type StoredJobs } from '../jobs/stored-jobs.js';
import type { JobsOptions, PendingUse, StartOptions } from '../jobs/types.js';
import type { Redactor } from '../support/redaction/redactor.js';
import { toPlainJson, type ScriptOutcome } from './result.js';
import { describeToolError, previewOf, type ToolCallRecord } from './tool-call-list.js';
import { notApproved, statusOfFailure, toolError } from './tools/tool-errors.js';
import { DESCRIBE, SEARCH } from './tools/tool-table.js';
import type { PendingToolCall, ToolAnswer } from './types.js';

/** One stretch of a script's life, from `execute` or `answer` until it suspends or ends. */
export interface Stretch {
  grants: Grants;
  signal: AbortSignal | undefined;
  onLog: ((entry: LogEntry) => void) | undefined;
  timeoutMs: number;
  redactor: Redactor;
}

export type StoredOutcome = ScriptOutcome & { calls: Map<string, ToolCallRecord> };

/** What to do with the job first. It gives the job's log. */
type Begin = (stored: StoredJobs, runner: Runner) => Promise<JobLog>;

function callOf({ state }: JobLog, request: StoredRequest, redactor: Redactor): ToolCallRecord | undefined {
  const { name, arrival } = request;
  if (!state.header.peer.spec.grants.includes(name) || name === SEARCH || name === DESCRIBE) return undefined;
  const argument = readArgument(state.header, request);
  const inputs = isMethod(state.header, name) ? (argument as unknown[]) : [argument];
  const call = { tool: unescapeToolKey(name), input: previewOf(inputs, redactor) };
  if (arrival?.kind === 'answer') return { ...call, status: 'completed' };
  if (arrival?.kind === 'failure') {
    const { failure } = arrival;
    return { ...call, status: statusOfFailure(failure.code), error: describeToolError(failure, redactor) };
  }
  if (isUnknown(request)) return { ...call, status: 'unknown' };
  return { ...call, status: state.ending ? 'refused' : 'pending' };
}

function callsOf(log: JobLog, redactor: Redactor): StoredOutcome['calls'] {
  const calls: StoredOutcome['calls'] = new Map();
  for (const [number, request] of log.state.requests.entries()) {
    const call = callOf(log, request, redactor);
    if (call) calls.set(`${log.state.header.callId}.${number}`, call);
  }
  return calls;
}

/** Whoever approves must see the whole input, so it is neither cut nor redacted. */
function pendingCallOf({ useId, grant, input, reason, details }: PendingUse): PendingToolCall {
  const written = Array.isArray(input) && input.length <= 1 ? (input[0] as unknown) : input;
  const shown = details === undefined ? written : (details as { input?: unknown }).input;
  return { useId, tool: unescapeToolKey(grant), input: toPlainJson(shown) ?? null, reason };
}

function refusalOf({ name, pending }: StoredRequest, why: string | undefined): Error {
  const tool = unescapeToolKey(name);
  if (pending?.reason !== 'unknown') return notApproved(tool, why);
  return toolError(
    'ERR_TOOL_UNANSWERED',
    `tools.${tool} was interrupted, and may have had its effect; it was not run again`,
  );
}

export class DurableScripts {
  readonly #host: HostAccess;
  readonly #options: Pick<JobsOptions, 'store' | 'key'>;

  constructor(host: HostAccess, options: Pick<JobsOptions, 'store' | 'key'>) {
    this.#host = host;
    this.#options = options;
  }

  start(script: string, options: StartOptions, stretch: Stretch): Promise<StoredOutcome> {
    return this.#run(stretch, true, async ({ opened }, runner) => {
      const job = await NewJob.prepare(this.#host, { script }, options, opened.format.isEncrypted);
      job.isCodeTool = true;
      return await runner.start(job, false);
    });
  }

  /** Rejects if the answer cannot be taken, or the script cannot go on here. The same answer may then be given again. */
  answer(
    id: string,
    useId: string,
    { approved, reason }: ToolAnswer,
    stretch: Stretch,
  ): Promise<StoredOutcome> {
    return this.#run(stretch, false, async (stored, runner) => {
      const log = await stored.read(id, 'answer');
      if (!log.state.header.isCodeTool)
        throw new PeerwardError(
          'ERR_OPTIONS',
          `the job ${quote(id)} is not a code tool's script; use jobs.answer`,
        );
      const [, request] = findUse(log, useId);
      const answer = approved ? ({ proceed: true } as const) : { error: refusalOf(request, reason) };
      // After a crash, a retried approval must not run the tool a second time.
      const isRepeat = approved && request.isProceeding;
      if (!isRepeat) await stored.storeAnswer(log, useId, answer, stretch.redactor);
      await runner.follow(log, { isForced: log.state.suspension?.error !== undefined });
      return log;
    });
  }

  /** A closing host waits for this, as it does for any call. */
  async #run(stretch: Stretch, isNew: boolean, begin: Begin): Promise<StoredOutcome> {
    this.#host.checkIsOpen();
    const running = this.#withStore((stored) => this.#runOn(stored, stretch, isNew, begin));
    const finish = async (): Promise<void> => void (await Promise.allSettled([running]));
    this.#host.dependents.add(finish);
    return await running.finally(() => this.#host.dependents.delete(finish));
  }

  async #withStore(work: (stored: StoredJobs) => Promise<StoredOutcome>): Promise<StoredOutcome> {
    const stored = await openStoredJobs(this.#options.store, this.#options.key).catch((cause: unknown) => {
      throw new PeerwardError('ERR_CRASHED', `the store could not be opened: ${messageOf(cause)}`, { cause });
    });
    return await work(stored).finally(() => stored.close());
  }

  #runnerFor({ opened }: StoredJobs, { grants, onLog }: Stretch): Runner {
    const host = this.#host;
    return new Runner(opened, {
      host,
      peers: new JobPeers(host, grants),
      timing: timingIn(this.#options),
      onLog,
    });
  }

  async #runOn(stored: StoredJobs, stretch: Stretch, isNew: boolean, begin: Begin): Promise<StoredOutcome> {
    const runner = this.#runnerFor(stored, stretch);
    const stopping = new AbortController();
    const stop = (): void => {
      stopping.abort(stretch.signal?.reason);
      runner.isStopping = true;
      runner.abort();
    };
    const signals = [this.#host.overdue, ...(stretch.signal ? [stretch.signal] : [])];
    for (const signal of signals) signal.addEventListener('abort', stop);
    if (signals.some(({ aborted }) => aborted)) stop();
    try {
      const deadline = Date.now() + stretch.timeoutMs;
      const log = await begin(stored, runner);
      await this.#sleepThroughTimers(log, runner, deadline, stopping.signal);
      return await this.#conclude(stored, log, stretch, isNew, stopping.signal);
    } catch (error) {
      throw stopping.signal.aborted ? abortError(stopping.signal) : error;
    } finally {
      for (const signal of signals) signal.removeEventListener('abort', stop);
      await runner.stop();
    }
  }

  /** A job leaves its worker for a long timer. Nobody has anything to answer then, so the caller goes on waiting. */
  async #sleepThroughTimers(
    log: JobLog,
    runner: Runner,
    deadline: number,
    signal: AbortSignal,
  ): Promise<void> {
    while (log.state.summary.status === 'suspended') {
      const { pending, wakeAt, error } = viewOf(log);
      if (pending.length > 0 || error || !wakeAt || +wakeAt > deadline) return;
      await sleep(Math.max(0, +wakeAt - Date.now()), undefined, { signal }).catch(() => undefined);
      if (signal.aborted) return;
      await runner.follow(log);
    }
  }

  async #conclude(
    stored: StoredJobs,
    log: JobLog,
    stretch: Stretch,
    isNew: boolean,
    signal: AbortSignal,
  ): Promise<StoredOutcome> {
    const job = viewOf(log);
    const outcome = (fields: ScriptOutcome): StoredOutcome => ({
      logs: job.logs,
      calls: callsOf(log, stretch.redactor),
      ...fields,
    });
    if (log.state.ending) return outcome(job);
    if (job.error && !isNew) throw job.error;
    if (job.pending.length > 0 && !job.error && !signal.aborted)
      return outcome({ suspended: { id: job.id, pending: job.pending.map(pendingCallOf) } });

    // Nothing would ever resume it. Another runner reports its receipt, since the first may have been stopped.
    await stored.storeCancel(log);
    await this.#runnerFor(stored, stretch).follow(log);
    const late = `the script would wait for more than its ${stretch.timeoutMs} ms; use shorter timers`;
    const error = signal.aborted ? abortError(signal) : (job.error ?? new PeerwardError('ERR_TIMEOUT', late));
    return outcome({ error, receipt: viewOf(log).receipt });
  }
}
