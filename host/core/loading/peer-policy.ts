/**
 * What one load of a peer may do: its operations, grants, limits and size ceilings.
 * @module
 */
import { digestOf } from '../../../shared/digest.js';
import { PeerwardError } from '../../../shared/errors.js';
import type { Limits, SizeLimits } from '../../../shared/limits.js';
import { quote, suggest } from '../../../shared/options.js';
import type { Isolation, ProfileName } from '../../../shared/receipt.js';
import { DEFAULT_TIMEOUT_MS, sizeLimitsOf } from '../api/option-rules.js';
import type { LoadOptions } from '../api/types.js';
import type { TimeLimits } from '../call/machine/time-budget.js';
import type { RecordMode } from '../seams/journal.js';
import { traitsIn, type GrantTable } from './grant-table.js';
import { checkProvided, covers, type OperationTable } from './operations.js';

export interface PolicySettings {
  grants: GrantTable;
  limits: Limits;
  isolation: Isolation;
  sharesState: boolean;
  record: RecordMode;
  profile: LoadOptions['profile'];
}

export class PeerPolicy {
  readonly grants: GrantTable;
  readonly isolation: Isolation;
  readonly sharesState: boolean;
  readonly record: RecordMode;
  readonly sizes: SizeLimits;
  /** A receipt's `policyRef`: a digest of the grants and limits. */
  readonly ref: string;
  readonly #limits: Limits;
  readonly #profiles: ProfileName | Map<string, ProfileName | undefined>;
  #operations: OperationTable = new Map();

  constructor(
    { grants, limits, isolation, sharesState, record, profile = 'ordinary' }: PolicySettings,
    isVerified: boolean,
  ) {
    this.grants = grants;
    this.isolation = isolation;
    this.sharesState = sharesState;
    this.record = record;
    this.sizes = sizeLimitsOf(limits, isolation);
    this.#limits = limits;
    this.#profiles = typeof profile === 'string' ? profile : new Map(Object.entries(profile));
    this.ref = `policy:${digestOf(this.#describe(isVerified))}`;
  }

  get operations(): string[] {
    return [...this.#operations.keys()];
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
        `profile names ${quote(name)}, which is no operation; ${advice}`,
      );
    }
  }

  has(operation: string): boolean {
    return this.#operations.has(operation);
  }

  mayUse(operation: string, grant: string): boolean {
    return covers(this.#operations.get(operation), grant);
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
      limits: { timeoutMs, cpuMs, ...this.sizes },
    });
  }
}
