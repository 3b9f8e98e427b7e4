/**
 * The `grants` of a peer or of scripts. The grants themselves judge the values when they are made.
 * @module
 */
import { resolve } from 'node:path';
import { z } from 'zod';
import type {
  FetchConfig,
  GrantsConfig,
  ProcessConfig,
  ReachConfig,
  WorkspaceConfig,
} from '../grants-types.js';
import { aPath, aSecret, someText } from './fields.js';

function someTexts(description: string): z.ZodOptional<z.ZodArray<z.ZodString>> {
  return z.array(someText).describe(description).optional();
}

function aNumber(description: string): z.ZodOptional<z.ZodInt> {
  return z.int().describe(description).optional();
}

function aSwitch(description: string): z.ZodOptional<z.ZodBoolean> {
  return z.boolean().describe(description).optional();
}

/** A list in which text stands for a mapping with `field` alone. A union would blur the mapping's errors. */
function entries<Entry>(field: string, entry: z.ZodType<Entry>, description: string): z.ZodType<Entry[]> {
  const either = z
    .unknown()
    .meta({ anyOf: [{ type: 'string' }, z.toJSONSchema(entry, { io: 'input' })] })
    .transform((written) => (typeof written === 'string' ? { [field]: written } : written))
    .pipe(entry);
  return z.array(either).min(1).describe(description);
}

/** Only as text may an entry have a path. */
function asTextIfBare<Entry extends { origin: string }>(entry: Entry): Entry | string {
  return Object.keys(entry).length === 1 ? entry.origin : entry;
}

function fetchSection(folder: string): z.ZodType<FetchConfig> {
  const rule = z.strictObject({
    origin: someText,
    methods: someTexts('Default: all.'),
    paths: someTexts('Path prefixes. Default: all.'),
  });
  const header = z.strictObject({
    origin: someText.describe('The one origin that gets it.'),
    name: someText,
    secret: aSecret(folder, "Where the header's value is."),
    prefix: z.string().describe('Text before the secret, such as "Bearer ".').optional(),
  });
  return z
    .strictObject({
      allow: entries('origin', rule, 'The origins that may be fetched.').transform((all) =>
        all.map(asTextIfBare),
      ),
      headers: z.array(header).describe('Secret headers, which the peer never sees.').optional(),
      allowAddresses: someTexts('Private addresses or ranges that a listed name may resolve to.'),
      maxBytes: aNumber('The largest response, once decompressed.'),
      timeoutMs: aNumber('Milliseconds for a request, with its redirects and its body.'),
      maxRedirects: aNumber('Redirects to follow.'),
    })
    .describe('Gives the code a global fetch.');
}

function workspaceSection(folder: string): z.ZodType<WorkspaceConfig> {
  return z
    .strictObject({
      root: aPath(folder, 'The folder that the code may read.'),
      write: aSwitch('Whether it may apply patches. Default false.'),
      limits: z.record(someText, z.int()).describe('See docs/workspace.md.').optional(),
    })
    .describe('Gives the code host.workspace.');
}

function processSection(folder: string): z.ZodType<ProcessConfig> {
  const rule = z.strictObject({
    command: someText,
    args: z.array(z.string()).describe('Each argument must match one; * is a wildcard.').optional(),
  });
  const located = <Rule extends { command: string }>({ ...entry }: Rule): Rule =>
    entry.command.includes('/') ? { ...entry, command: resolve(folder, entry.command) } : entry;
  return z
    .strictObject({
      allow: entries('command', rule, 'The programs that may be run.').transform((all) => all.map(located)),
      root: aPath(folder, 'The folder that a command sees.'),
      write: aSwitch('Whether a command may change the root. Default false.'),
      egress: someTexts('Hosts that a command may ask for. Default: no network.'),
      env: z.record(someText, z.string()).describe('Environment variables that are not secret.').optional(),
      secrets: z
        .record(someText, aSecret(folder, "Where the variable's value is."))
        .describe('Environment variables whose values are redacted.')
        .optional(),
      readOnly: z.array(aPath(folder, 'A folder.')).describe('More folders that a tool needs.').optional(),
      timeoutMs: aNumber('The longest that a command may run.'),
      maxProcesses: aNumber('Commands that may run at once.'),
      confine: aSwitch('false runs commands without bubblewrap, with your own rights.'),
    })
    .describe('Gives the code host.process.');
}

function reachSection(folder: string): z.ZodType<Record<string, ReachConfig>> {
  const reach = z.strictObject({
    hosts: someTexts('Origins or hosts that it connects to, or * for any.'),
    folders: z.array(aPath(folder, 'A folder.')).describe('Folders that it reads or writes.').optional(),
    commands: someTexts('Programs that it runs, or * for any.'),
    secrets: z.array(aSecret(folder, 'Where a secret is.')).describe('Secrets that it uses.').optional(),
  });
  return z
    .record(someText, reach)
    .describe('What each grant or group of the module reaches, for "peerward graph". {} is nothing.');
}

export function someGrants(folder: string): z.ZodType<GrantsConfig> {
  const module = 'A JavaScript file of yours, run outside the sandbox. Each named export is a grant.';
  return z
    .strictObject({
      module: aPath(folder, module).optional(),
      reach: reachSection(folder).optional(),
      fetch: fetchSection(folder).optional(),
      workspace: workspaceSection(folder).optional(),
      process: processSection(folder).optional(),
    })
    .refine(({ module, reach }) => reach === undefined || module !== undefined, {
      path: ['reach'],
      error: 'describes the grants of a module; add module beside it',
    })
    .describe('What the code may call. Default: nothing.');
}
