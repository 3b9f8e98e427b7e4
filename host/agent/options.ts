/**
 * The options of `codeTool`, with their ranges and defaults.
 * @module
 */
import { BYTES_PER_MB, type Limits } from '../../shared/limits.js';
import { aFunction, anInteger, aRecord, checkOptions, overlay, type Rules } from '../../shared/options.js';
import { LIMIT_RULES, RUN_RULES } from '../core/api/option-rules.js';
import { JOBS_RULES } from '../jobs/option-rules.js';
import type { CodeLimits, CodeToolOptions } from './types.js';

/** Tools and approvals are slow, so a script may wait much longer than it may compute. */
const DEFAULT_TIMEOUT_MS = 300_000;
const DEFAULT_CPU_MS = 5000;

/** A script is there to reduce what tools return, so it takes larger values than other calls do. */
const DEFAULT_VALUE_MB = 8;

const DEFAULT_TOOL_CONCURRENCY = 16;

/** About 8,000 tokens. A model pays for all that it reads. */
const DEFAULT_TEXT_BYTES = 32 * 1024;

export const CODE_TOOL_RULES: Rules<CodeToolOptions> = {
  tools: aRecord,
  modules: RUN_RULES.modules,
  limits: aRecord,
  isolation: RUN_RULES.isolation,
  approve: aFunction,
  store: JOBS_RULES.store,
  key: JOBS_RULES.key,
  onEvent: aFunction,
};

const aTextSize = anInteger(1024, 2 * BYTES_PER_MB);

export const CODE_LIMIT_RULES: Rules<CodeLimits> = {
  ...LIMIT_RULES,
  toolConcurrency: anInteger(1, 1000),
  resultBytes: aTextSize,
  descriptionBytes: aTextSize,
};

export interface ScriptLimits {
  call: Limits & { timeoutMs: number; cpuMs: number };
  toolConcurrency: number;
  resultBytes: number;
  descriptionBytes: number;
}

/** A host's `timeoutMs` was chosen for code that computes, so here it bounds only the processor time. */
export function scriptLimitsOf(ofHost: Limits, limits: CodeLimits = {}): ScriptLimits {
  checkOptions(limits, CODE_LIMIT_RULES, 'codeTool: limits');
  const {
    toolConcurrency = DEFAULT_TOOL_CONCURRENCY,
    resultBytes = DEFAULT_TEXT_BYTES,
    descriptionBytes = DEFAULT_TEXT_BYTES,
    ...stated
  } = limits;
  const defaults = {
    ...ofHost,
    timeoutMs: Math.max(ofHost.timeoutMs ?? 0, DEFAULT_TIMEOUT_MS),
    cpuMs: ofHost.cpuMs ?? Math.min(ofHost.timeoutMs ?? Infinity, DEFAULT_CPU_MS),
    valueMb: ofHost.valueMb ?? DEFAULT_VALUE_MB,
  };
  const call = overlay<Limits>(defaults, stated) as ScriptLimits['call'];
  return { call, toolConcurrency, resultBytes, descriptionBytes };
}
