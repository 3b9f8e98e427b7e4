/**
 * Makes the sandboxes that calls start in. In each, the peer's top level has just run with the seed, clock and
 * deliveries of its load, so they are all alike. A peer that shares its state has only one.
 * @module
 */
import type { CallCommand, PeerSpec } from '../../shared/worker-messages.js';
import { RunMonitor } from '../runtime/run-monitor.js';
import { followJobs } from './attribution.js';
import { PeerCode } from './peer-code.js';
import type { Run } from './natives.js';
import { Sandbox, type Steps } from './sandbox.js';

/** No run of the host's has this id. */
const REBUILD_RUN = 0;

function ignore(): void {}

export class Sandboxes {
  readonly #code: PeerCode;
  /** The next call starts in this one. */
  #ready: Sandbox | undefined;
  #forProofs: Sandbox | undefined;

  constructor(readonly spec: PeerSpec) {
    this.#code = new PeerCode(spec, (specifier) => (Sandbox.latest as Sandbox).refuseImport(specifier));
    followJobs(spec.sharesState === true);
  }

  get hasReady(): boolean {
    return this.#ready !== undefined;
  }

  /** One in which no code of the peer's has run. */
  createEmpty(): Sandbox {
    return new Sandbox(this.#code);
  }

  /** Takes over a sandbox whose top level has just succeeded. */
  keep(sandbox: Sandbox): void {
    this.#ready = sandbox;
  }

  /** Runs the top level again from its record, in silence, unless a sandbox is ready. */
  *prepare(): Steps {
    if (this.#ready) return;
    const { spec } = this;
    const sandbox = this.createEmpty();
    const run = { monitor: new RunMonitor(REBUILD_RUN, spec, spec.topLevel, ignore), onStop: ignore };
    sandbox.open(run);
    yield* sandbox.load(run);
    yield* sandbox.deliver(run, spec.topLevel.deliveries);
    yield* sandbox.runJobs();
    sandbox.close(REBUILD_RUN);
    if (run.monitor.hasEnded && !run.monitor.hasFailed) this.keep(sandbox);
  }

  /** Gives nothing if the top level failed this time. */
  *take(): Steps<Sandbox | undefined> {
    yield* this.prepare();
    const sandbox = this.#ready;
    if (!this.spec.sharesState) this.#ready = undefined;
    return sandbox;
  }

  /** A proved operation makes its answer where no other code of the peer's has run, and then shows it to the schemas. */
  *call(sandbox: Sandbox, run: Run, command: CallCommand): Steps {
    const proved = this.spec.proved?.find(({ name }) => name === command.operation);
    if (!proved) {
      sandbox.open(run);
      return yield* sandbox.call(run, command);
    }
    const untouched = this.spec.sharesState ? (this.#forProofs ??= this.createEmpty()) : this.createEmpty();
    sandbox.open(run);
    untouched.open(run);
    yield* untouched.callProved(run, proved, command.input);
    const held = run.monitor.holdEnding();
    if (held) yield* sandbox.review(run, command, held.output);
  }
}
