/**
 * The process's functions that the harness in a context can call. Their texts are the peer's to choose, and
 * one that is no string is ignored without being touched.
 * @module
 */
import { Buffer } from 'node:buffer';
import type { Context } from 'node:vm';
import type { ErrorCode } from '../../shared/errors.js';
import type { LogEntry } from '../../shared/receipt.js';
import { nodeBase64 } from '../../shared/values/node-base64.js';
import type { Fault } from '../../shared/worker-messages.js';
import { ERROR_MARK, type BridgedError } from '../guest/lazy-modules/bridged-values.js';
import type { ModuleBody } from '../guest/lazy-modules/scope.js';
import type { V8Natives } from '../guest/v8/handover.js';
import { timeZoneNamed } from '../runtime/date/time-zones.js';
import { callBridged } from '../runtime/lazy-modules/call-bridged.js';
import { MODULE_INDEX } from '../runtime/lazy-modules/index.js';
import { Stop, type RunMonitor } from '../runtime/run-monitor.js';
import { enterInvocation, progress } from './attribution.js';
import { checkRoomFor, countBytes, isCounting } from './memory-count.js';
import { dieOfMemory } from './output.js';
import type { PeerCode } from './peer-code.js';

export interface Run {
  readonly monitor: RunMonitor;
  /** Hears at once of a limit that was passed, since the peer may catch the refusal and go on. */
  readonly onStop: (fault: Fault) => void;
  /** When its next timer is due, as the host last heard. */
  timerAt?: number | undefined;
}

/** What the natives need of their `Sandbox`. */
interface Owner {
  readonly code: PeerCode;
  readonly context: Context;
  readonly active: Run;
  find(id: number): Run | undefined;
  stir(id: number): Run | undefined;
  currentRun(): Run | undefined;
}

const INDEX_TEXT = JSON.stringify(MODULE_INDEX);

/** How V8 says that it could not allocate a buffer. */
const REFUSAL = /^Array buffer allocation failed$|: Out of memory$/;

const text = (value: unknown): string => (typeof value === 'string' ? value : '');

/** Node keeps a long string that it has made outside V8's heap. */
function counted(result: string): string {
  countBytes(2 * result.length);
  return result;
}

/** Gives what `allocate` does. Node throws if it is refused a buffer, and a peer must not be able to catch that. */
function withBuffers<Result>(allocate: () => Result): Result {
  try {
    return allocate();
  } catch (error) {
    if (error instanceof Error) checkRefusal(error.message);
    throw error;
  }
}

function checkRefusal(message: string): void {
  if (REFUSAL.test(message)) dieOfMemory();
}

function fromBase64(encoded: string): string | undefined {
  try {
    return counted(Buffer.from(nodeBase64.decode(encoded).buffer).toString('latin1'));
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

function answerBridged({ monitor }: Run, name: string, lines: string): string {
  const answer = callBridged(monitor, name, lines);
  if (answer[0] === ERROR_MARK) checkRefusal((JSON.parse(answer.slice(1)) as BridgedError).message);
  return counted(answer);
}

/** Gives the number of the use, or the message of a refusal. */
function useGrant({ monitor, onStop }: Run, name: string, input: string): number | string {
  try {
    return monitor.grant(name, input);
  } catch (error) {
    if (!(error instanceof Stop)) throw error;
    if (!monitor.hasFailed) onStop(error.fault);
    monitor.stop(error.fault);
    return error.fault.message;
  }
}

/** Numbers come from the harness's own variables or from built-ins, so they need no check. */
export function nativesFor(sandbox: Owner): V8Natives {
  const { code } = sandbox;
  return {
    now: (id) => sandbox.find(id)?.monitor.now() ?? 0,
    startWork(id) {
      const run = sandbox.find(id);
      if (run) run.monitor.hasStartedWork = true;
      return progress.stretch;
    },
    grant(id, name, input) {
      const run = sandbox.find(id);
      if (run && sandbox.currentRun()) return useGrant(run, text(name), text(input));
      return `host.${text(name)} was used by a call that has ended; await it before returning`;
    },
    currentInvocation: (id) => (progress.run === id ? progress.invocation : 0),
    enterInvocation(id, invocation) {
      if (progress.run === id && sandbox.find(id)) enterInvocation(id, invocation);
    },
    log: (id, level, message) =>
      sandbox.find(id)?.monitor.log(text(level) as LogEntry['level'], text(message)) ?? false,
    succeed: (id, output) => sandbox.stir(id)?.monitor.succeed(text(output)),
    fail: (id, errorCode, thrown) =>
      sandbox.stir(id)?.monitor.fail(text(errorCode) as ErrorCode, text(thrown)),

    currentRun: () => sandbox.currentRun()?.monitor.id,
    passesReject: () => code.rejectFunctions.isPassedNow(),
    dateNow: () => sandbox.active.monitor.dateNow(),
    formatDate: (time) => timeZoneNamed(sandbox.active.monitor.timeZone).format(time),
    mathState: () => sandbox.active.monitor.random.mathState(),

    callBridged: (name, lines) => answerBridged(sandbox.active, text(name), text(lines)),
    moduleIndex: () => INDEX_TEXT,
    evaluateModule: (moduleName) => code.runModule(sandbox.context, text(moduleName)) as ModuleBody,
    toBase64: (binary) => withBuffers(() => counted(Buffer.from(text(binary), 'latin1').toString('base64'))),
    fromBase64: (encoded) => withBuffers(() => fromBase64(text(encoded))),

    countsMemory: isCounting,
    countBytes,
    checkRoomFor,
    checkRefusal,
    sharesState: () => code.spec.sharesState === true,
  };
}
