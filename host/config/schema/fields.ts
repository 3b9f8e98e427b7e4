/**
 * Kinds of field that several sections of the config have. `folder` is where a relative path starts.
 * @module
 */
import { resolve } from 'node:path';
import { z } from 'zod';
import type { Limits } from '../../../shared/limits.js';
import type { Rule } from '../../../shared/options.js';
import { LIMIT_RULES } from '../../core/api/option-rules.js';
import { RECORD_MODES, type RecordMode } from '../../core/seams/journal.js';
import { looksSecret } from '../../support/documents/mask-secrets.js';
import { byRule, inAnyCase } from '../../support/documents/schemas.js';
import type { SecretReference } from '../types.js';

/** A name has no dot, because of `<peer>.<operation>`. It is short, because it starts the name of an MCP tool. */
export const NAME_PATTERN = '[A-Za-z0-9][A-Za-z0-9_-]{0,47}';

const NOT_INLINE =
  'a secret must not be written in the config; write { env: NAME } or { file: ./path }, with no $';

export const aName = z.string().regex(new RegExp(`^${NAME_PATTERN}$`), {
  error: 'a name is up to 48 letters, digits, _ and -, and starts with a letter or digit',
});

export const someText = z.string().min(1);

export function aPath(folder: string, description: string): z.ZodType<string> {
  return someText.describe(description).transform((path) => resolve(folder, path));
}

export function aCount(rule: Rule, description: string): z.ZodOptional<z.ZodType<number>> {
  return byRule<number>(rule, description, { type: 'integer', minimum: 0 }).optional();
}

export function aRecordMode(description: string): z.ZodOptional<z.ZodType<RecordMode>> {
  return inAnyCase(z.enum(RECORD_MODES).describe(description)).optional();
}

export function limitFields(): Record<keyof Limits, z.ZodOptional<z.ZodType<number>>> {
  return {
    timeoutMs: aCount(
      LIMIT_RULES.timeoutMs,
      'Maximum run time of a call in milliseconds, including waits for grants. Default 5000.',
    ),
    cpuMs: aCount(LIMIT_RULES.cpuMs, 'Maximum CPU time of a call in milliseconds. Default: timeoutMs.'),
    memoryMb: aCount(
      LIMIT_RULES.memoryMb,
      'Maximum memory of the peer in MiB. Default 64, or 256 with process isolation.',
    ),
    grantCalls: aCount(LIMIT_RULES.grantCalls, 'How many times a call may use grants. Default 1000.'),
    logBytes: aCount(LIMIT_RULES.logBytes, 'How many bytes of logs are kept for a call. Default 65536.'),
    valueMb: byRule<number>(LIMIT_RULES.valueMb, 'Maximum size of one input or result as JSON, in MiB.', {
      type: 'number',
      exclusiveMinimum: 0,
    }).optional(),
  };
}

export function someLimits(description: string): z.ZodOptional<z.ZodType<Limits>> {
  return z.strictObject(limitFields()).describe(description).optional();
}

/** It has one message for every mistake, since any part of what was typed may be the secret itself. */
export function aSecret(folder: string, description: string): z.ZodType<SecretReference> {
  const variable = z
    .string()
    .regex(/^[A-Za-z_][A-Za-z0-9_]*$/)
    .describe('The environment variable that holds the secret.');
  const path = someText.describe('The file that holds the secret, relative to this config.');
  const reference = z.union([
    z.strictObject({ env: variable.refine((name) => !looksSecret(name)) }),
    z.strictObject({ file: path.refine((name) => !/^[\da-f]{32,}$/i.test(name)) }),
  ]);
  return z
    .unknown()
    .meta({ anyOf: z.toJSONSchema(reference).anyOf, description })
    .transform((written, context) => {
      const { data } = reference.safeParse(written);
      if (data) return 'env' in data ? data : { file: resolve(folder, data.file) };
      const message = written === undefined ? `is missing; ${NOT_INLINE}` : NOT_INLINE;
      context.issues.push({ code: 'custom', message, input: written });
      return z.NEVER;
    });
}
