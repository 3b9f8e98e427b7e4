/**
 * What a finished job leaves behind: one receipt and one recording for all of its life. Both are made from its log, so
 * a process with no host can end a job too.
 * @module
 */
import { digestOf } from '../../../shared/digest.js';
import { PeerwardError } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import { overlay } from '../../../shared/options.js';
import type { GrantUse, Receipt } from '../../../shared/receipt.js';
import { isSlowTask } from '../../../shared/slow-tasks.js';
import type { Fault } from '../../../shared/worker-messages.js';
import { errorCodeOf } from '../../core/call/grant-uses.js';
import { RunLog, UNBOUNDED_LOG } from '../../core/call/machine/run-log.js';
import { roundMs } from '../../core/call/machine/time-budget.js';
import type { CallHistory } from '../../core/seams/journal.js';
import type { EndEntry, StoredError } from './entries.js';
import type { JobState, StoredRequest } from './job-state.js';
import { storeError } from './stored-errors.js';
import { speaksJson } from './stored-values.js';

/** How a job ends. */
export interface Ending {
  status: EndEntry['status'];
  output?: string | undefined;
  fault?: Fault | undefined;
  error?: StoredError | undefined;
  /** What its last run knows and the log does not. */
  measured?: Partial<Receipt>;
}

export const CANCELLED: Ending = {
  status: 'cancelled',
  error: storeError(new PeerwardError('ERR_ABORTED', 'the job was cancelled')),
};

export const EXPIRED: Ending = {
  status: 'failed',
  error: storeError(
    new PeerwardError('ERR_TIMEOUT', 'the job expired: it was still waiting at its expiresAt', {
      fault: 'caller',
    }),
  ),
};

function useOf({ name, input, arrival, status, pending }: StoredRequest): GrantUse {
  const use = { name, inputDigest: digestOf(input) };
  if (arrival?.kind === 'answer') return { ...use, outputDigest: digestOf(arrival.value) };
  if (arrival?.kind === 'failure') return { ...use, errorCode: errorCodeOf(arrival.failure.code) };
  const isKnown = status !== 'running' && pending?.reason === 'asked';
  return { ...use, errorCode: 'ERR_ABORTED', ...(!isKnown && { outcome: 'unknown' }) };
}

function receiptOf(state: JobState, { output, error, measured }: Ending, now: number): Receipt {
  const { header, start, usage } = state;
  const firstTurnAt = Math.max(header.startedAt, start?.start.now ?? now);
  const receipt: Receipt = {
    id: header.callId,
    jobId: state.id,
    peer: header.peer.spec.digest,
    name: header.peer.name,
    operation: header.operation,
    isolation: header.peer.isolation,
    profile: header.profile,
    tags: header.tags,
    status: error ? 'failed' : 'succeeded',
    grants: state.requests.filter(({ name }) => !isSlowTask(name)).map(useOf),
    startedAt: new Date(header.startedAt).toISOString(),
    queueMs: firstTurnAt - header.startedAt,
    runMs: Math.max(0, now - firstTurnAt),
    cpuMs: roundMs(usage.cpuMs + usage.taskMs),
    inputDigest: digestOf(header.input),
  };
  const known = overlay(receipt, {
    errorCode: error?.code,
    outputDigest: output === undefined ? undefined : digestOf(output),
    requestDigest: start?.requestDigest,
    policyRef: start && header.policyRef,
    memoryMb: Math.ceil((100 * usage.memoryBytes) / BYTES_PER_MB) / 100 || undefined,
  });
  return overlay(known, measured);
}

/** `reportAt` is when any host may report the receipt, if that has still to be done. */
export function endEntry(state: JobState, ending: Ending, reportAt: number | undefined): EndEntry {
  const { status, output, fault, error } = ending;
  const at = Date.now();
  const receipt = receiptOf(state, ending, at);
  return { type: 'end', status, at, output, fault, error, receipt, dueAt: reportAt };
}

/** Gives nothing for a job that has not finished, or never ran. */
export function historyOf(state: JobState): CallHistory | undefined {
  const { header, start, ending, deliveries } = state;
  if (!start || !ending) return undefined;
  const log = new RunLog(UNBOUNDED_LOG);
  for (const request of state.requests) log.addRequest(request);
  let taken = 0;
  for (const { takenCount, timerAt } of state.turns) {
    if (takenCount > 0) log.addTurn(deliveries.slice(taken, (taken += takenCount)));
    if (timerAt !== undefined) log.addTimer(timerAt);
  }
  if (taken < deliveries.length) log.addTurn(deliveries.slice(taken));
  return {
    // A recording holds neither of these two.
    spec: { ...header.peer.spec, id: 0, code: '' },
    limits: header.timeLimits,
    callLimits: undefined,
    start: start.start,
    input: header.input,
    speaksJson: speaksJson(header) || undefined,
    streams: undefined,
    log,
    logs: state.writtenLogs,
    ending: {
      ...(ending.output !== undefined && { output: ending.output }),
      ...(ending.fault && { fault: ending.fault }),
    },
  };
}
