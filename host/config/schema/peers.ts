/**
 * The `peers` and `scripts` sections.
 * @module
 */
import { resolve } from 'node:path';
import { z } from 'zod';
import { isDigest } from '../../../shared/digest.js';
import { ISOLATIONS, type Isolation } from '../../../shared/receipt.js';
import { VALUE_MODES } from '../../../shared/values/format.js';
import { profiles } from '../../../shared/wire/profiles.js';
import { CODE_LIMIT_RULES } from '../../agent/options.js';
import { LOAD_RULES, STATES } from '../../core/api/option-rules.js';
import { byRule, inAnyCase } from '../../support/documents/schemas.js';
import { BUILT_IN_PEERS } from '../../sources.js';
import type { PeerConfig, ScriptsConfig } from '../types.js';
import { aCount, aName, aPath, aRecordMode, limitFields, someLimits, someText } from './fields.js';
import { someGrants } from './grants.js';

/** One letter before a colon is a drive. */
const SCHEME = /^[a-z][a-z\d+.-]+:/i;

const PROFILE_NAME = { type: 'string', enum: Object.keys(profiles) };

function isPeerId(from: string): boolean {
  return BUILT_IN_PEERS.includes(from) || isDigest(from);
}

function problemWithSource(from: string): string | undefined {
  if (isPeerId(from) || !SCHEME.test(from)) return undefined;
  if (!/^sha256:/i.test(from)) return `must be a path, a content id, or ${BUILT_IN_PEERS.join(', ')}`;
  return 'a content id is "sha256:" and 64 hexadecimal digits, in lower case';
}

function aSource(folder: string): z.ZodType<string> {
  return someText
    .describe(
      `A source file or a built bundle, relative to this file; a content id; or ${BUILT_IN_PEERS.join(', ')}.`,
    )
    .refine((from) => problemWithSource(from) === undefined, {
      error: ({ input }) => problemWithSource(String(input)),
    })
    .transform((from) => (isPeerId(from) ? from : resolve(folder, from)));
}

/** What both a peer and a script have. */
type SandboxShape = {
  [Field in Exclude<keyof ScriptsConfig, 'describe'>]: z.ZodOptional<z.ZodType<PeerConfig[Field]>>;
};

function aSandbox(folder: string): z.ZodObject<SandboxShape, z.core.$strict> {
  return z.strictObject({
    grants: someGrants(folder).optional(),
    limits: someLimits('Limits for each call. They override the top-level limits.'),
    isolation: inAnyCase(
      byRule<Isolation>(
        LOAD_RULES.isolation,
        'thread runs the code on QuickJS, and process runs it on V8 in a child process. Default: thread.',
        {
          enum: ISOLATIONS,
        },
      ),
    ).optional(),
    locale: byRule<string>(LOAD_RULES.locale, 'The default locale of Intl. Default: en-US.', {
      type: 'string',
    }).optional(),
    timeZone: byRule<string>(LOAD_RULES.timeZone, 'The time zone of Date and Intl. Default: UTC.', {
      type: 'string',
    }).optional(),
    record: aRecordMode("Which of its calls are recorded. Default: the ledger's setting."),
    modules: z
      .array(someText)
      .describe(
        'The only packages that the code may import. Default: none for a script, and for a peer any that is installed and not linked.',
      )
      .optional(),
  });
}

export function peersSection(folder: string): z.ZodType<Record<string, PeerConfig>> {
  const peer = z.strictObject({
    from: aSource(folder),
    ...aSandbox(folder).shape,
    state: inAnyCase(
      byRule<PeerConfig['state']>(
        LOAD_RULES.state,
        'fresh resets the module for each call. shared keeps it, and needs process isolation. Default: fresh.',
        { enum: STATES },
      ),
    ).optional(),
    values: inAnyCase(
      byRule<PeerConfig['values']>(
        LOAD_RULES.values,
        'structured lets the peer and its grants exchange values such as Date and Map. Callers always use JSON. Default: json.',
        { enum: VALUE_MODES },
      ),
    ).optional(),
    expose: z
      .array(someText)
      .describe('The operations that other programs may call. Default: all.')
      .optional(),
    profile: inAnyCase(
      byRule<PeerConfig['profile']>(
        LOAD_RULES.profile,
        'A named set of size limits for input and output, or one for each operation. Default: ordinary.',
        {
          anyOf: [PROFILE_NAME, { type: 'object', additionalProperties: PROFILE_NAME }],
        },
      ),
    ).optional(),
    digest: byRule<string>(
      LOAD_RULES.digest,
      'Loads the peer only if it has this digest, which "peerward build" prints.',
      {
        type: 'string',
        pattern: '^sha256:[0-9a-f]{64}$',
      },
    ).optional(),
    root: aPath(
      folder,
      'The folder that the peer may import from. Default: the folder of its file.',
    ).optional(),
  });
  return z.record(aName, peer).describe('The peers, by name.');
}

export function scriptsSection(folder: string): z.ZodType<ScriptsConfig> {
  const describe = z
    .record(someText, someText)
    .describe("A description for the model of each grant, by the grant's full name.");
  const rules = CODE_LIMIT_RULES;
  const limits = z
    .strictObject({
      ...limitFields(),
      timeoutMs: aCount(
        rules.timeoutMs,
        'Maximum run time of a script in milliseconds, including waits for tools. Default 300000.',
      ),
      cpuMs: aCount(rules.cpuMs, 'Maximum CPU time of a script in milliseconds. Default 5000.'),
      toolConcurrency: aCount(
        rules.toolConcurrency,
        'How many tool calls a script may run at once. Default 16.',
      ),
      resultBytes: aCount(
        rules.resultBytes,
        'A result longer than this many bytes is truncated. Default 32768.',
      ),
      descriptionBytes: aCount(
        rules.descriptionBytes,
        'If the description for the model would exceed this many bytes, it lists tools by name only. Default 32768.',
      ),
    })
    .describe('Limits for each script.');
  return aSandbox(folder)
    .extend({ limits: limits.optional(), describe: describe.optional() })
    .describe('The grants, limits and packages of the scripts that "peerward mcp --scripts" runs.');
}
