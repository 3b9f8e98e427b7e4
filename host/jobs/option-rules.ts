/**
 * Checks what the application passes to `peerward/jobs`.
 * @module
 */
import { PeerwardError } from '../../shared/errors.js';
import {
  anInteger,
  anything,
  checkOptions,
  aString,
  isRecord,
  oneOf,
  type Rule,
  type Rules,
} from '../../shared/options.js';
import { aKey, checkRequired } from '../../shared/wire/arguments.js';
import { CALL_RULES, LOAD_RULES } from '../core/api/option-rules.js';
import { JOB_STATUSES } from './stores/store.js';
import type { JobAnswer, JobFilter, JobsOptions, StartOptions } from './types.js';

/** The latest time that a `Date` can hold. */
export const MAX_TIME = 8.64e15;

/** Deeper than this, a context probably contains itself. */
const MAX_CONTEXT_DEPTH = 64;

export const anId = LOAD_RULES.name;

export const aTime: Rule = {
  accepts: (value) =>
    (value instanceof Date || typeof value === 'number') && +value >= 0 && +value <= MAX_TIME,
  expected: 'a Date, or a time in Unix milliseconds',
};

/** A database's address must not become the name of a folder. */
function isFolder(value: unknown): boolean {
  if (value instanceof URL) return value.protocol === 'file:';
  return aString.accepts(value) && !(value as string).includes('://');
}

export const aStore: Rule = {
  accepts: (value) => isFolder(value) || (isRecord(value) && typeof value.findDue === 'function'),
  expected: 'the path or file URL of a folder, or postgresStore(pool) for a database',
};

/** Whether the value would come back from JSON as it is. */
function isJson(value: unknown, depth = 0): boolean {
  if (typeof value === 'number') return Number.isFinite(value);
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return true;
  if (typeof value !== 'object' || depth > MAX_CONTEXT_DEPTH) return false;
  if (Array.isArray(value)) return Array.from(value).every((item) => isJson(item, depth + 1));
  const prototype = Reflect.getPrototypeOf(value);
  if (prototype !== null && Reflect.getPrototypeOf(prototype) !== null) return false;
  return Object.values(value).every((member) => member === undefined || isJson(member, depth + 1));
}

export const JOBS_RULES: Rules<JobsOptions> = {
  store: aStore,
  grants: {
    accepts: (value) => isRecord(value) || typeof value === 'function',
    expected: 'an object, or a function that returns one for a job',
  },
  key: { ...aKey, expected: `${aKey.expected}, such as Buffer.from(hex, 'hex')` },
};

function refused(expected: string): Rule {
  return { accepts: () => false, expected };
}

export const START_RULES: Rules<StartOptions> & Record<'grants' | 'concurrency', Rule> = {
  ...LOAD_RULES,
  grants: refused('passed to openJobs instead, since another process may resume the job'),
  concurrency: refused('left out, since a job makes only one call'),
  state: { ...oneOf(['fresh']), expected: '"fresh", since a job that shared its state could not be resumed' },
  id: anId,
  operation: anId,
  input: anything,
  context: { accepts: isJson, expected: 'plain JSON, since it is stored' },
  tags: CALL_RULES.tags,
  expiresAt: aTime,
  onLog: CALL_RULES.onLog,
};

export const FILTER_RULES: Rules<JobFilter> = {
  status: oneOf(JOB_STATUSES),
  reason: oneOf(['asked', 'unknown']),
  name: anId,
  tags: CALL_RULES.tags,
  limit: anInteger(1, Number.MAX_SAFE_INTEGER),
};

export function checkId(id: string, subject: string): void {
  checkRequired(id, anId, "the job's id", subject);
}

export function checkAnswer(answer: JobAnswer): void {
  if (isRecord(answer))
    checkOptions<object>(answer, { value: anything, error: anything, proceed: anything }, 'jobs.answer');
  const isOne = isRecord(answer) && Object.keys(answer).length === 1;
  if (
    isOne &&
    ('value' in answer || ('error' in answer ? answer.error !== undefined : answer.proceed === true))
  )
    return;
  throw new PeerwardError(
    'ERR_OPTIONS',
    'jobs.answer: the answer must be one of { value }, { error } and { proceed: true }',
  );
}
