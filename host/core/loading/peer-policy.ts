/**
 * What one load of a peer may do: its operations, grants, limits and size ceilings.
 * @module
 */
import { digestOf } from '../../../shared/digest.js';
import { PeerwardError } from '../../../shared/errors.js';
import type { Limits, SizeLimits } from '../../../shared/limits.js';
import { quote, suggest } from '../../../shared/options.js';
import { profileFor } from '../../../shared/profile-fit.js';
import type { Isolation, ProfileName } from '../../../shared/receipt.js';
import type { ValueMode } from '../../../shared/values/format.js';
import type { PeerSpec } from '../../../shared/worker-messages.js';
import { DEFAULT_TIMEOUT_MS, mergeLimits, sizeLimitsOf } from '../api/option-rules.js';
import type { LoadOptions } from '../api/types.js';
import { JSON_CODEC, STRUCTURED_CODEC, type Codec } from '../call/codecs.js';
import type { TimeLimits } from '../call/machine/time-budget.js';
import type { RecordMode } from '../seams/journal.js';
import type { GrantedMethod } from '../seams/methods.js';
import { traitsIn, type GrantTable } from './grant-table.js';
import { checkProvided, covers, type OperationTable } from './operations.js';

export interface PolicySettings {
  grants: GrantTable;
  limits: Limits;
  isolation: Isolation;
  sharesState: boolean;
  values: ValueMode;
  record: RecordMode;
  profile: LoadOptions['profile'];
}

function chooseProfile({
  profile,
  limits: { valueMb },
}: PolicySettings): NonNullable<LoadOptions['profile']> {
  if (valueMb === undefined) return profile ?? 'ordinary';
  if (profile === undefined) return profileFor(valueMb);
  throw new PeerwardError(
    'ERR_OPTIONS',
    'profile and limits.valueMb both set the size of values; leave profile out',
  );
}

export class PeerPolicy {
  readonly grants: GrantTable;
  readonly isolation: Isolation;
  readonly sharesState: boolean;
  readonly codec: Codec;
  readonly record: RecordMode;
  readonly sizes: SizeLimits;
  /** A receipt's `policyRef`: a digest of the grants and limits. */
  readonly ref: string;
  readonly #limits: Limits;
  readonly #settings: PolicySettings;
  readonly #isVerified: boolean;
  readonly #profiles: ProfileName | Map<string, ProfileName | undefined>;
  #operations: OperationTable = new Map();

  constructor(settings: PolicySettings, isVerified: boolean) {
    const { grants, limits, isolation, sharesState, values, record } = settings;
    this.grants = grants;
    this.isolation = isolation;
    this.sharesState = sharesState;
    this.codec = values === 'structured' ? STRUCTURED_CODEC : JSON_CODEC;
    this.record = record;
    this.sizes = sizeLimitsOf(limits, isolation);
    this.#limits = limits;
    this.#settings = settings;
    this.#isVerified = isVerified;
    const profile = chooseProfile(settings);
    this.#profiles = typeof profile === 'string' ? profile : new Map(Object.entries(profile));
    this.ref = `policy:${digestOf(this.#describe(isVerified))}`;
  }

  /** The policy of a call that has limits of its own. */
  withLimits(limits: Limits, subject: string): PeerPolicy {
    const settings = { ...this.#settings, limits: mergeLimits(this.#limits, limits, subject) };
    const policy = new PeerPolicy(settings, this.#isVerified);
    if (this.sharesState && policy.sizes.memoryMb !== this.sizes.memoryMb) {
      const problem = 'calls that share their state also share their memory';
      throw new PeerwardError(
        'ERR_OPTIONS',
        `${subject}: ${problem}; pass limits.memoryMb to host.load instead`,
      );
    }
    policy.#operations = this.#operations;
    return policy;
  }

  get operations(): string[] {
    return [...this.#operations.keys()];
  }

  get operationTable(): OperationTable {
    return this.#operations;
  }

  /** Takes the operations that the top level has listed. Throws if the grants or profiles do not suit them. */
  setOperations(operations: OperationTable): void {
    this.#operations = operations;
    checkProvided(operations, this.grants);
    for (const name of typeof this.#profiles === 'string' ? [] : this.#profiles.keys()) {
      if (operations.has(name)) continue;
      const advice = suggest(name, this.operations);
      throw new PeerwardError(
        'ERR_OPTIONS',
        `profile names ${quote(name)}, which is not an operation; ${advice}`,
      );
    }
  }

  has(operation: string): boolean {
    return this.#operations.has(operation);
  }

  /**
   * Names the grant that the operation's contract would have to list. A handle's method is covered by the grant that
   * gave it, unless the same method is also one of the peer's grants.
   */
  findUnlisted(operation: string, used: string | GrantedMethod): string | undefined {
    const declared = this.#operations.get(operation);
    if (declared === undefined) return undefined;
    const names =
      typeof used === 'string'
        ? [used]
        : [...this.grants].filter(([, { method }]) => method === used).map(([name]) => name);
    return names.some((name) => covers(declared, name)) ? undefined : names[0];
  }

  /** The built-in grants speak JSON to any peer, since their checks are written for it. */
  codecOfGrant(grant: string): Codec {
    return this.codec === JSON_CODEC || this.grants.get(grant)?.traits ? JSON_CODEC : this.codec;
  }

  /** What a worker must know of a peer with structured values. */
  get structured(): PeerSpec['structured'] {
    if (this.codec === JSON_CODEC) return undefined;
    return { jsonGrants: [...this.grants.keys()].filter((name) => this.codecOfGrant(name) === JSON_CODEC) };
  }

  profileOf(operation: string): ProfileName {
    return typeof this.#profiles === 'string'
      ? this.#profiles
      : (this.#profiles.get(operation) ?? 'ordinary');
  }

  timeLimits(callTimeoutMs?: number, endsAt?: number): TimeLimits {
    const timeoutMs = callTimeoutMs ?? this.#limits.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    return { timeoutMs, cpuMs: this.#limits.cpuMs ?? timeoutMs, endsAt };
  }

  #describe(isVerified: boolean): string {
    const { timeoutMs, cpuMs } = this.timeLimits();
    const reach = traitsIn(this.grants).map((traits) => traits.reach);
    return JSON.stringify({
      grants: [...this.grants.keys()].sort(),
      ...(reach.length > 0 && { reach }),
      ...(isVerified && { verified: true }),
      isolation: this.isolation,
      ...(this.sharesState && { state: 'shared' }),
      ...(this.codec === STRUCTURED_CODEC && { values: 'structured' }),
      limits: { timeoutMs, cpuMs, ...this.sizes },
    });
  }
}
