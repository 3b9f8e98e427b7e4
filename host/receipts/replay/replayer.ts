/**
 * Runs recorded calls again on one sandbox thread, which has no grant to call.
 * @module
 */
import { LRUCache } from 'lru-cache';
import { splitBundle } from '../../../shared/bundle-format.js';
import { PeerwardError, type ErrorCode } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import { engineOf, type Recording } from './recording.js';
import { isId } from '../../../shared/wire/fields.js';
import type { Bundled } from '../../core/seams/resolver.js';
import { scriptIn } from '../../bundle/layout.js';
import { detailOf } from '../../core/call/thrown.js';
import { OfflinePeer, type RunReport } from '../../core/call/offline-peer.js';
import type { Isolation } from '../../../shared/receipt.js';
import type { Dispatcher } from '../../core/scheduling/dispatcher.js';
import { openOfflineWorker } from '../../pools/local-pool.js';
import { compare, excerpt, showGrantCall, showResult, type Difference } from './compare.js';
import type { RecordedCall } from './read-recording.js';
import { RecordedAnswers } from './recorded-answers.js';

/** How a replayed call compares with its recording. */
export interface ReplayResult {
  /** The id of the call's receipt. */
  id: string;
  /** The peer's name. */
  name: string;
  /** The function that was called. */
  operation: string;
  /**
   * `unrecorded`: the code asked a grant something that the recording cannot answer.
   * `inexact`: the call depended on something that no recording holds.
   */
  verdict: 'same' | 'different' | 'unrecorded' | 'inexact';
  /** Why the verdict is `unrecorded` or `inexact`. */
  reason?: string;
  /** The first difference in each of the grant calls, the logs and the output. */
  differences: Difference[];
  /** The start of the result's JSON or of the error, redacted. Absent if the run did not end. */
  result?: string;
  /** Warnings, for example that the call was recorded on another engine version. */
  notices: string[];
}

const LOADS_KEPT = 32;

/** A top level that has passed once is not what is judged, so it gets time for a slower machine. */
const MIN_LOAD_MS = 5000;

const ENDED_FROM_OUTSIDE: Partial<Record<ErrorCode, string>> = {
  ERR_TIMEOUT: 'it timed out',
  ERR_ABORTED: 'it was aborted from outside',
  ERR_CRASHED: 'its worker died',
};

function whyInexact({
  isolation,
  sharesState = isolation === 'process',
  errorCode,
  fault,
}: Recording): string | undefined {
  if (sharesState) return 'it shared its state with other calls in a process';
  if (errorCode === undefined) return undefined;
  return ENDED_FROM_OUTSIDE[errorCode] ?? (fault ? undefined : `the host ended it, with ${errorCode}`);
}

function missingGrantOf({ fault }: RunReport): string | undefined {
  const name = fault && detailOf(fault)?.missingGrant;
  return isId(name) ? name : undefined;
}

function whyUnrecorded(
  recording: Recording,
  report: RunReport,
  answers: RecordedAnswers,
): string | undefined {
  const missing = missingGrantOf(report);
  if (missing !== undefined && missing !== missingGrantOf(recording)) {
    return `it uses host.${missing}, which the recorded peer did not have`;
  }
  const stoppedAt = answers.unrecorded ?? (showResult(report) === undefined ? answers.unanswered : undefined);
  return stoppedAt && `it asks ${excerpt(showGrantCall(stoppedAt))}, whose answer was not recorded`;
}

function judge(
  recording: Recording,
  report: RunReport,
  answers: RecordedAnswers,
  isNewCode: boolean,
): Pick<ReplayResult, 'verdict' | 'reason' | 'differences'> {
  const differences = compare(recording, report);
  const inexact = whyInexact(recording);
  if (inexact) return { verdict: 'inexact', reason: inexact, differences };
  if (!isNewCode && report.errorCode === 'ERR_TIMEOUT') {
    return {
      verdict: 'inexact',
      reason: 'the replay timed out; try on a faster or quieter machine',
      differences,
    };
  }
  const unrecorded = isNewCode ? whyUnrecorded(recording, report, answers) : undefined;
  if (unrecorded) return { verdict: 'unrecorded', reason: unrecorded, differences };
  return { verdict: differences.length === 0 ? 'same' : 'different', differences };
}

function noticesOf({ engine, isolation }: Recording): string[] {
  const current = engineOf(isolation);
  if (engine === current) return [];
  return [`it was recorded on ${JSON.stringify(engine)} and replayed on "${current}", which may differ`];
}

export class Replayer {
  readonly #workers = new Map<Isolation, Dispatcher>();
  readonly #loads = new LRUCache<string, { peer: OfflinePeer; topLevel: RunReport }>({
    max: LOADS_KEPT,
    dispose: ({ peer }) => peer[Symbol.dispose](),
  });

  /** With `newCode`, that bundle runs in place of each recorded one. */
  constructor(readonly newCode?: Bundled & { isScript: boolean }) {}

  async replay({ recording, bundle }: RecordedCall): Promise<ReplayResult> {
    if (this.newCode?.isScript === false && scriptIn(bundle) !== undefined) {
      const advice = 'pass the new script as --with-script <file>, or in code as { script }';
      throw new PeerwardError('ERR_OPTIONS', `the call ${recording.id} ran a script; ${advice}`);
    }
    const answers = new RecordedAnswers(recording, recording.limits.timeoutMs);
    const report = await this.#run(recording, bundle, answers);
    const { id, name, operation } = recording;
    const result = showResult(report);
    return {
      id,
      name,
      operation,
      ...judge(recording, report, answers, this.newCode !== undefined),
      ...(result !== undefined && { result: excerpt(result) }),
      notices: noticesOf(recording),
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([...this.#workers.values()].map(({ pool }) => pool.close()));
  }

  #workerFor(isolation: Isolation): Dispatcher {
    const worker = this.#workers.get(isolation) ?? openOfflineWorker(isolation);
    this.#workers.set(isolation, worker);
    return worker;
  }

  async #run(recording: Recording, bundle: string, answers: RecordedAnswers): Promise<RunReport> {
    const { peer, topLevel } = await this.#load(recording, bundle);
    if (topLevel.fault) return { ...topLevel, logs: [] };
    const proved = this.newCode ? this.newCode.verified?.spec.proved : recording.proved;
    const isProved = proved?.some(({ name }) => name === recording.operation);
    if (isProved || peer.has(recording.operation)) return peer.call(recording, answers, recording.limits);
    const fault = { code: 'ERR_NO_OPERATION', message: `there is no ${quote(recording.operation)}` } as const;
    return { grantCalls: [], logs: [], errorCode: fault.code, fault };
  }

  async #load(
    recording: Recording,
    recordedBundle: string,
  ): Promise<{ peer: OfflinePeer; topLevel: RunReport }> {
    const { topLevel: start, grants, fetchGrant, locale, timeZone } = recording;
    const { timeoutMs, cpuMs, ...limits } = recording.limits;
    // A process takes its limit on memory from the load.
    if (recording.isolation === 'process') limits.memoryMb = (recording.callLimits ?? limits).memoryMb;
    // Each load has a seed of its own.
    const key = `${start.seed} ${limits.memoryMb}`;
    let load = this.#loads.get(key);
    if (load) return load;
    const { bundle, digest } = this.newCode ?? { bundle: recordedBundle, digest: recording.peer };
    const proved = this.newCode ? this.newCode.verified?.spec.proved : recording.proved;
    const spec = {
      digest,
      code: splitBundle(bundle).code,
      grants,
      globals: { fetch: fetchGrant },
      proved,
      limits,
      locale,
      timeZone,
      structured: recording.structured,
      methods: recording.methods,
      isDurable: recording.isDurable,
      actsAsVersion1: recording.engine.endsWith('environment 1'),
    };
    const peer = new OfflinePeer(this.#workerFor(recording.isolation), spec, start);
    const loadMs = Math.max(timeoutMs, cpuMs, MIN_LOAD_MS);
    const turns = start.deliveries.map((delivery) => [delivery]);
    const answers = new RecordedAnswers({ now: start.now, turns, grantCalls: start.requests ?? [] }, loadMs);
    load = { peer, topLevel: await peer.load(answers, { timeoutMs: loadMs, cpuMs: loadMs }) };
    this.#loads.set(key, load);
    return load;
  }
}
