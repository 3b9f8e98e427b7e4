/**
 * Every option of the host's public calls, with its range and its default.
 * @module
 */
import { isDigest } from '../../../shared/digest.js';
import { BYTES_PER_MB, MAX_VALUE_MB, type Limits, type SizeLimits } from '../../../shared/limits.js';
import {
  aFunction,
  anInteger,
  anything,
  aRecord,
  checkOptions,
  isPlace,
  isRecord,
  oneOf,
  overlay,
  type Rule,
  type Rules,
} from '../../../shared/options.js';
import { packageNames } from '../../support/package-names.js';
import { REDACTION_RULES } from '../../support/redaction/redactor.js';
import { ISOLATIONS, type Isolation } from '../../../shared/receipt.js';
import { RECORD_MODES } from '../seams/journal.js';
import { VALUE_MODES } from '../../../shared/values/format.js';
import { isId } from '../../../shared/wire/fields.js';
import { profiles } from '../../../shared/wire/profiles.js';
import { journalOf } from '../seams/journal.js';
import { resolverOf } from '../seams/resolver.js';
import { aLocale, aTimeZone } from './locale-options.js';
import type {
  AcceptOptions,
  CallOptions,
  CloseOptions,
  HostOptions,
  LoadOptions,
  RunOptions,
} from './types.js';

export const DEFAULT_TIMEOUT_MS = 5000;
export const DEFAULT_MAX_QUEUE = 100_000;

const DEFAULT_MEMORY_MB: Record<Isolation, number> = { thread: 64, process: 256 };

export const STATES = ['fresh', 'shared'];

const MAX_TAGS = 16;

/** One day. */
export const MAX_DURATION_MS = 86_400_000;

const aDuration = anInteger(1, MAX_DURATION_MS);

export const LIMIT_RULES: Rules<Limits> = {
  timeoutMs: aDuration,
  cpuMs: aDuration,
  memoryMb: anInteger(2, 2048),
  grantCalls: anInteger(0, 1_000_000),
  logBytes: anInteger(0, 64 * BYTES_PER_MB),
  valueMb: {
    accepts: (value) => typeof value === 'number' && value > 0 && value <= MAX_VALUE_MB,
    expected: `a number above 0, up to ${MAX_VALUE_MB}`,
  },
};

const aName: Rule = { accepts: isId, expected: 'a name of 1 to 256 bytes with no control character' };
const aSignal: Rule = { accepts: (value) => value instanceof AbortSignal, expected: 'an AbortSignal' };
const anIsolation = oneOf(ISOLATIONS);
const aProfileName = oneOf(Object.keys(profiles));

const profileChoice: Rule = {
  accepts: (value) =>
    (isRecord(value) ? Object.values(value) : [value]).every((name) => aProfileName.accepts(name)),
  expected: `${aProfileName.expected}, or an object with one of those for each operation`,
};

const someTags: Rule = {
  accepts(value) {
    const entries = isRecord(value) ? Object.entries(value) : undefined;
    if (!entries || entries.length > MAX_TAGS) return false;
    return entries.every(([name, text]) => isId(name) && (text === '' || isId(text)));
  },
  expected: `an object of at most ${MAX_TAGS} strings, each up to 256 bytes with no control character`,
};

export const aFolder: Rule = {
  accepts: isPlace,
  expected: 'the path or file URL of a folder',
};

const aPool: Rule = {
  accepts: (value) => isRecord(value) && typeof value.open === 'function' && typeof value.wake === 'function',
  expected: 'a pool, from natsPool()',
};

export const HOST_RULES: Rules<HostOptions> = {
  workers: anInteger(1, 256),
  snapshotMb: anInteger(1, 1024 * 1024),
  limits: aRecord,
  maxQueue: anInteger(1, 10_000_000),
  admit: aFunction,
  onReceipt: aFunction,
  redact: aRecord,
  ledger: {
    accepts: (value) => journalOf(value) !== undefined,
    expected: 'a ledger, from await openLedger()',
  },
  pool: aPool,
};

export const LOAD_RULES: Rules<LoadOptions> = {
  name: aName,
  grants: aRecord,
  limits: aRecord,
  isolation: anIsolation,
  state: oneOf(STATES),
  locale: aLocale,
  timeZone: aTimeZone,
  values: oneOf(VALUE_MODES),
  profile: profileChoice,
  digest: { accepts: isDigest, expected: '"sha256:" and 64 lower-case hex digits' },
  root: aFolder,
  modules: packageNames,
  provide: aRecord,
  registry: {
    accepts: (value) => aFolder.accepts(value) || resolverOf(value) !== undefined,
    expected: `a registry from openRegistry(), or ${aFolder.expected}`,
  },
  record: oneOf(RECORD_MODES),
  secrets: REDACTION_RULES.secrets,
  concurrency: anInteger(1, 1_000_000),
};

export const CALL_RULES: Rules<CallOptions> = {
  signal: aSignal,
  timeoutMs: aDuration,
  limits: aRecord,
  onLog: aFunction,
  context: anything,
  tags: someTags,
};

export const CLOSE_RULES: Rules<CloseOptions> = { timeoutMs: anInteger(0, MAX_DURATION_MS) };

export const RUN_RULES: Rules<RunOptions> = {
  input: anything,
  name: aName,
  grants: aRecord,
  limits: aRecord,
  isolation: anIsolation,
  locale: aLocale,
  timeZone: aTimeZone,
  values: oneOf(VALUE_MODES),
  profile: aProfileName,
  modules: packageNames,
  provide: aRecord,
  record: LOAD_RULES.record,
  secrets: LOAD_RULES.secrets,
  onLog: aFunction,
  signal: aSignal,
  context: anything,
  tags: someTags,
};

/** The session itself checks its scope, and refuses it in the protocol's terms. */
export const ACCEPT_RULES: Rules<AcceptOptions> = {
  key: anything,
  sessionId: anything,
  admitted: anything,
  context: anything,
  tags: someTags,
};

/** Checks `limits`, and lays the ones that are set over `inherited`. */
export function mergeLimits(inherited: Limits, limits: Limits | undefined, subject: string): Limits {
  if (limits === undefined) return inherited;
  checkOptions(limits, LIMIT_RULES, `${subject}: limits`);
  return overlay(inherited, limits);
}

export function sizeLimitsOf(limits: Limits, isolation: Isolation): SizeLimits {
  const { memoryMb = DEFAULT_MEMORY_MB[isolation], grantCalls = 1000, logBytes = 64 * 1024 } = limits;
  return { memoryMb, grantCalls, logBytes, ...(limits.valueMb !== undefined && { valueMb: limits.valueMb }) };
}
