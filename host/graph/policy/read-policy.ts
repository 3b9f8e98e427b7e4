/**
 * Reads a policy from YAML or JSON.
 * @module
 */
import { z } from 'zod';
import type { Problem } from '../../support/documents/problems.js';
import { readDocument } from '../../support/documents/read-document.js';
import { inAnyCase } from '../../support/documents/schemas.js';
import { readLimits, type LimitOptions } from '../model/limits.js';
import { OPEN_STATES } from '../model/types.js';
import { problemWithSelector } from '../search/selector.js';
import { SEVERITIES, type Policy, type PolicyRule } from './types.js';

const POLICY_VERSION = 1;

/** Most selectors in one list. Each is compared with every node. */
const MAX_SELECTORS = 64;

const aSelector = z.string().refine((selector) => problemWithSelector(selector) === undefined, {
  error: ({ input }) => problemWithSelector(String(input)),
  params: { showsValue: true },
});

const selectors = z.preprocess(
  (written) => (typeof written === 'string' ? [written] : written),
  z.array(aSelector).min(1).max(MAX_SELECTORS),
);

const RULE = z.strictObject({
  id: z.string().regex(/^[\w.-]{1,64}$/, 'must be up to 64 letters, digits, dots, _ and -'),
  description: z.string().max(1024).optional(),
  severity: inAnyCase(z.enum(SEVERITIES)).default('high'),
  minState: inAnyCase(z.enum(OPEN_STATES)).default('possible'),
  forbid: z.strictObject({ from: selectors, to: selectors, andTo: selectors.optional() }).optional(),
  require: z.strictObject({ from: selectors, to: selectors, control: selectors }).optional(),
  mayBeAbsent: selectors.optional(),
});

const POLICY = z.strictObject({
  version: z.literal(POLICY_VERSION).optional(),
  builtIn: z.boolean().default(false),
  rules: z.array(RULE).default([]),
});

function problemsIn({ builtIn, rules }: z.infer<typeof POLICY>, mostRules: number): Problem[] {
  if (rules.length === 0 && !builtIn)
    return [{ path: ['rules'], problem: 'there is nothing to check; add a rule' }];
  if (rules.length > mostRules) {
    return [
      { path: ['rules'], problem: `there are more than ${mostRules}; raise that with --limit rules=…` },
    ];
  }
  return rules.flatMap(({ id, forbid, require }, index): Problem[] => {
    if (!forbid === !require)
      return [{ path: ['rules', index], problem: 'must have either forbid or require' }];
    const isRepeated = rules.findIndex((rule) => rule.id === id) < index;
    return isRepeated
      ? [{ path: ['rules', index, 'id'], problem: 'another rule has this id', showsValue: true }]
      : [];
  });
}

/** Reads a policy from a YAML or JSON file. If the file has a mistake, the error names its line. */
export async function readPolicy(file: string, options: LimitOptions = {}): Promise<Policy> {
  const limits = readLimits(options.limits);
  const { value } = await readDocument(file, {
    schema: POLICY,
    version: POLICY_VERSION,
    check: (policy) => problemsIn(policy, limits.rules),
  });
  const rules = value.rules.map(({ forbid, require, ...rule }): PolicyRule => ({
    ...rule,
    ...(forbid ?? require!),
  }));
  return { builtIn: value.builtIn, rules };
}
