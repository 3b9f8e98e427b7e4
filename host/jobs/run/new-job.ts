/**
 * Turns what `start` was given into a loaded peer and the header of a log. A mistake is found here, before anything is stored.
 * @module
 */
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { SCRIPT_OPERATION } from '../../../shared/bundle-format.js';
import { PeerwardError } from '../../../shared/errors.js';
import { checkOptions, isRecord, quote } from '../../../shared/options.js';
import { checkFit } from '../../../shared/profile-fit.js';
import { admitCall, admitScript } from '../../core/api/script-admission.js';
import type { LoadOptions } from '../../core/api/types.js';
import { JSON_CODEC, STRUCTURED_CODEC } from '../../core/call/codecs.js';
import type { LoadedPeer, PeerSettings } from '../../core/loading/loaded-peer.js';
import type { HostAccess, WrappedScript } from '../../core/seams/host-access.js';
import type { Bundled } from '../../core/seams/resolver.js';
import type { JobHeader } from '../log/entries.js';
import type { JobLog } from '../log/job-log.js';
import { codecOfCall, encodeForJob, readCallValue } from '../log/stored-values.js';
import { START_RULES } from '../option-rules.js';
import type { JobSource, StartOptions } from '../types.js';
import { storedPeerOf, type JobPeers } from './job-peers.js';

const SUBJECT = 'jobs.start';

/** These say how to find or call a module. */
const NOT_FOR_SCRIPTS = ['operation', 'digest', 'root', 'registry'] as const;

function refuse(problem: string): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', `${SUBJECT}: ${problem}`);
}

function scriptIn(from: JobSource, options: StartOptions): string | undefined {
  if (!isRecord(from) || !('script' in from)) return undefined;
  if (typeof from.script !== 'string' || Object.keys(from).length > 1)
    throw refuse('pass a script as { script: text }, with no other field');
  const misplaced = NOT_FOR_SCRIPTS.find((option) => options[option] !== undefined);
  if (misplaced) throw refuse(`${misplaced} is only for a module; leave it out`);
  return from.script;
}

function onlyOperationOf({ policy: { operations } }: LoadedPeer): string {
  if (operations.length === 1) return operations[0] as string;
  throw refuse(`the module exports several functions; set operation to one of ${operations.join(', ')}`);
}

export class NewJob {
  readonly id: string;
  /** A code tool sets this before it starts the job. */
  isCodeTool: JobHeader['isCodeTool'];
  readonly #host: HostAccess;
  readonly #options: StartOptions;
  readonly #script: string | undefined;
  readonly #code: Bundled;
  readonly #name: string;

  private constructor(
    host: HostAccess,
    options: StartOptions,
    code: Bundled & { name: string },
    script?: string,
  ) {
    this.id = options.id ?? randomUUID();
    this.#host = host;
    this.#options = options;
    this.#script = script;
    this.#code = code;
    this.#name = options.name ?? code.name;
  }

  get onLog(): StartOptions['onLog'] {
    return this.#options.onLog;
  }

  /** Finds the job's code, and runs none of it. */
  static async prepare(
    host: HostAccess,
    from: JobSource,
    options: StartOptions,
    isEncrypted: boolean,
  ): Promise<NewJob> {
    checkOptions(options, START_RULES, SUBJECT);
    if (options.secrets?.length && !isEncrypted)
      throw refuse(
        "secrets are stored with the job, so pass a key to openJobs, or list them in createHost's redact",
      );
    const script = scriptIn(from, options);
    if (script !== undefined)
      return new NewJob(host, options, { ...host.wrapScript(script), name: 'script' }, script);
    return new NewJob(
      host,
      options,
      await host.resolve(from as Exclude<JobSource, { script: string }>, options as LoadOptions),
    );
  }

  /** Throws unless the job that has this id is the one that was asked for. */
  checkIsSame({ state: { header } }: JobLog): void {
    const { operation = header.operation, input } = this.#options;
    let differing: string | undefined;
    if (header.source !== this.#code.digest || header.isCodeTool !== this.isCodeTool)
      differing = 'other code';
    else if (header.operation !== operation) differing = 'another operation';
    else {
      const text = encodeForJob(input, 'input', codecOfCall(header), this.#host.state.redactor);
      const isSame =
        text === header.input ||
        isDeepStrictEqual(readCallValue(header, text), readCallValue(header, header.input));
      if (!isSame) differing = 'another input';
    }
    if (differing)
      throw refuse(
        `the job ${quote(this.id)} already exists with ${differing}; use another id, or read it with get()`,
      );
  }

  /** Asks `admit`, and runs the top level. The peer must be given back to `peers`. */
  async load(peers: JobPeers): Promise<{ peer: LoadedPeer; header: JobHeader }> {
    const { profile } = this.#options;
    // Each run gets a copy, so the first must not see more than the others.
    const { context } = JSON.parse(JSON.stringify({ context: this.#options.context })) as StartOptions;
    const base = this.#host.settingsFor(this.#options as LoadOptions, SUBJECT);
    const grants = await peers.grantsFor({ id: this.id, name: this.#name, context });
    const settings: PeerSettings = {
      ...base,
      grants,
      name: this.#name,
      profile,
      record: 'none',
      isDurable: true,
    };
    const peer = await (this.#script === undefined
      ? peers.take(undefined, () => this.#host.open(this.#code, settings))
      : this.#loadScript(this.#script, settings, context, peers));
    try {
      const header = { ...this.#headerFor(peer, settings), context, record: base.record };
      if (this.#script === undefined && this.#host.state.admit)
        await admitCall(peer, header.operation, { text: header.input }, { context, tags: header.tags });
      peers.keepFor(header, peer);
      return { peer, header };
    } catch (error) {
      peers.release(peer);
      throw error;
    }
  }

  /** Even a script's top level is its own code, so `admit` is asked first. That top level holds nothing of one job's. */
  async #loadScript(
    script: string,
    settings: PeerSettings,
    context: unknown,
    peers: JobPeers,
  ): Promise<LoadedPeer> {
    const { input, tags, modules, provide } = this.#options;
    const wrapped = this.#code as WrappedScript;
    const { admit, redactor } = this.#host.state;
    if (admit) {
      const text = encodeForJob(
        input,
        'input',
        settings.values === 'json' ? JSON_CODEC : STRUCTURED_CODEC,
        redactor,
      );
      await admitScript(this.#host.peerOf(wrapped, settings), { text }, { context, tags });
    }
    const key = JSON.stringify([wrapped.digest, modules, provide, { ...settings, dispatcher: undefined }]);
    return peers.take(key, () => this.#host.openScript(script, wrapped, settings, { modules, provide }));
  }

  #headerFor(peer: LoadedPeer, settings: PeerSettings): Omit<JobHeader, 'record'> {
    const { input, tags, expiresAt } = this.#options;
    const { policy } = peer;
    const operation =
      this.#script === undefined ? (this.#options.operation ?? onlyOperationOf(peer)) : SCRIPT_OPERATION;
    peer.checkCallable(operation, false);
    const profile = policy.profileOf(operation);
    const text = encodeForJob(input, 'input', peer.codecOf(operation), peer.redactor);
    const { valueMb } = policy.sizes;
    checkFit('the input', text, 'input', { profile, ...(valueMb !== undefined && { valueMb }) });
    const { timeoutMs, cpuMs } = policy.timeLimits();
    return {
      type: 'job',
      callId: randomUUID(),
      source: this.#code.digest,
      peer: storedPeerOf(peer, settings, operation),
      operation,
      input: text,
      tags: { ...tags },
      profile,
      policyRef: policy.ref,
      timeLimits: { timeoutMs, cpuMs },
      hasLedger: this.#host.state.journal !== undefined,
      isCodeTool: this.isCodeTool,
      startedAt: Date.now(),
      expiresAt: expiresAt === undefined ? undefined : Math.ceil(+expiresAt),
    };
  }
}
