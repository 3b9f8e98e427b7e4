/**
 * A peer on a scripted worker. Its clock is the script's alone, so no timer takes real time.
 * @module
 */
import { digestOf } from '../../shared/digest.js';
import { OUT_OF_TIME } from '../../shared/faults.js';
import type { ProfileName } from '../../shared/receipt.js';
import type { Conduct, GrantCall } from '../receipts/replay/recording.js';
import { profiles } from '../../shared/wire/profiles.js';
import { checkResponse } from '../../shared/wire/response.js';
import type {
  CallStart,
  ClosingEvent,
  Command,
  Delivery,
  Fault,
  PeerSpec,
  RunEvent,
  RunStart,
} from '../../shared/worker-messages.js';
import { nameIn } from '../core/loading/operations.js';
import { ownRequest } from '../core/call/own-request.js';
import type { TimeLimits } from '../core/call/run-clock.js';
import type { ScriptedWorker } from './worker.js';

/** Says what a waiting run gets. */
export interface Script {
  asked(grant: number, call: GrantCall): void;
  /** The next turn's deliveries. A fault ends the run, and so does nothing. */
  next(timerAt: number | undefined): Delivery[] | Fault | undefined;
}

export interface ScriptedCall extends CallStart {
  id: string;
  operation: string;
  profile: ProfileName;
  input: string;
}

const ORIGIN = { sourceRef: 'script', admission: { policy_ref: 'script', decision: 'admitted' } } as const;

/** Charged for each turn at the least, so that endless timers use up a run's time. */
const MIN_TURN_MS = 0.05;

export class ScriptedPeer {
  readonly #worker: ScriptedWorker;
  readonly #spec: PeerSpec;
  /** What the sandbox said of each operation: its name, or a description that has it. */
  operations: unknown[] = [];

  /** Calls of the operations in `spec.proved` run from their texts, as under a host. */
  constructor(worker: ScriptedWorker, spec: Omit<PeerSpec, 'id' | 'topLevel'>, { seed, now }: RunStart) {
    this.#worker = worker;
    this.#spec = { ...spec, id: worker.newId(), topLevel: { seed, now, deliveries: [], cpuMs: 0 } };
  }

  has(operation: string): boolean {
    return [...this.operations, ...(this.#spec.proved ?? [])].some((each) => nameIn(each) === operation);
  }

  /** Runs the top level. */
  async load(script: Script, limits: TimeLimits): Promise<Conduct> {
    const spec = this.#spec;
    const command = { type: 'load', ...this.#turnOf(this.#worker.newId(), limits, 0), spec } as const;
    const { conduct, last } = await this.#run(command, script, limits);
    if (last.type === 'loaded') this.operations = [JSON.parse(last.operations) as unknown].flat();
    return conduct;
  }

  /** The conduct has neither output nor error if the script ran out. */
  async call(call: ScriptedCall, script: Script, limits: TimeLimits): Promise<Conduct> {
    const { id: callId, seed, now, timeOrigin, deadline, profile, input } = call;
    const request = ownRequest(
      ORIGIN,
      { ...call, callId, inputDigest: digestOf(input) },
      now,
      limits.timeoutMs,
    );
    const turn = this.#turnOf(this.#worker.newId(), limits, 0);
    const command = {
      type: 'call',
      ...turn,
      seed,
      now,
      timeOrigin,
      deadline,
      request: request.text,
      profile,
      nested: true,
    } as const;
    const { conduct, last } = await this.#run(command, script, limits);
    if (last.type !== 'answered' || conduct.fault) return conduct;
    const { response } = checkResponse(last.response, request, profiles[profile]);
    return { ...conduct, output: response.output ?? '' };
  }

  forget(): void {
    this.#worker.forget(this.#spec.id);
  }

  #turnOf(
    run: number,
    { timeoutMs, cpuMs }: TimeLimits,
    usedMs: number,
  ): Pick<Command, 'run' | 'peer' | 'budgetMs'> {
    return { run, peer: this.#spec.id, budgetMs: Math.min(timeoutMs, cpuMs) - usedMs };
  }

  async #run(
    start: Command,
    script: Script,
    limits: TimeLimits,
  ): Promise<{ conduct: Conduct; last: ClosingEvent }> {
    const conduct: Conduct = { grantCalls: [], logs: [] };
    const onEvent = (event: RunEvent): void => {
      if (event.type === 'log') conduct.logs.push(event.entry);
      if (event.type !== 'grant') return;
      conduct.grantCalls.push({ name: event.name, input: event.input });
      script.asked(event.grant, event);
    };
    let last = await this.#worker.turn(start, onEvent);
    let usedMs = last.cpuMs;
    while (last.type === 'waiting') {
      const turn = this.#turnOf(start.run, limits, usedMs);
      const next = turn.budgetMs > 0 ? script.next(last.timerAt) : OUT_OF_TIME;
      if (!Array.isArray(next)) {
        this.#worker.drop(start.run);
        return { conduct: { ...conduct, fault: next, errorCode: next?.code }, last };
      }
      // From these, the worker can run the top level again if it loses the snapshot.
      if (start.type === 'load') for (const delivery of next) start.spec.topLevel.deliveries.push(delivery);
      last = await this.#worker.turn({ type: 'resume', ...turn, deliveries: next }, onEvent);
      usedMs += Math.max(last.cpuMs, MIN_TURN_MS);
    }
    if (start.type === 'load') start.spec.topLevel.cpuMs = usedMs;
    const fault = 'fault' in last ? last.fault : undefined;
    return { conduct: { ...conduct, fault, errorCode: fault?.code }, last };
  }
}
