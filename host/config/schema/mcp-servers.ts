/**
 * The `mcpServers` section, in the form that MCP clients use. Clients have different names for the same field, so
 * several are read. An unknown field is refused, since it may be one that restricts the server.
 * @module
 */
import { z } from 'zod';
import { anInteger, isRecord } from '../../../shared/options.js';
import { inAnyCase } from '../../support/documents/schemas.js';
import type { McpServerConfig, SecretReference } from '../types.js';
import { aCount, aSecret, someText } from './fields.js';

/** Each is a process or a connection, and all start at once. */
const MAX_SERVERS = 100;
const MAX_START_TIMEOUT_MS = 3_600_000;

const LOCAL_TYPES = ['stdio', 'local'] as const;
const REMOTE_TYPES = ['http', 'streamable-http', 'streamablehttp', 'streamable_http', 'sse'] as const;

export const URL_FIELDS = ['url', 'serverUrl', 'httpUrl'] as const;
export const INCLUDE_FIELDS = ['includeTools', 'tools'] as const;
export const EXCLUDE_FIELDS = ['excludeTools', 'disabledTools'] as const;

const NO_SIGN_IN = 'peerward cannot sign in to a server; remove this, and put a token in headers';
const NO_SANDBOX =
  'peerward does not sandbox MCP servers; remove this, or use a command that starts the server in a sandbox';

const NOT_A_VALUE = 'must be text in quotes, a whole number, true or false';

/** Any other number may not come out as it was typed: a version 1.10 would be 1.1. */
const aScalar = z
  .union([z.string(), z.int({ error: NOT_A_VALUE }), z.boolean()], { error: NOT_A_VALUE })
  .transform(String);

function aValue(folder: string): z.ZodType<string | SecretReference> {
  const secret = aSecret(folder, 'A secret.');
  return z
    .unknown()
    .meta({ anyOf: [{ type: ['string', 'number', 'boolean'] }, z.toJSONSchema(secret, { io: 'input' })] })
    .transform((written, context) => {
      const { data } = (isRecord(written) ? secret : aScalar).safeParse(written);
      if (data !== undefined) return data;
      const message = `${NOT_A_VALUE}, or a secret as { env: NAME } or { file: ./path }`;
      context.issues.push({ code: 'custom', message, input: written });
      return z.NEVER;
    });
}

function toolNames(description: string): z.ZodOptional<z.ZodType<string[]>> {
  return z.array(someText).describe(description).optional();
}

function checkServer(server: McpServerConfig, context: z.RefinementCtx): void {
  if (!isEnabled(server)) return;
  const refuse = (field: string | undefined, message: string): void =>
    context.addIssue({ code: 'custom', message, path: field ? [field] : [], input: server });

  const [first, second] = (['command', ...URL_FIELDS] as const).filter((field) => field in server);
  if (!first) return refuse(undefined, 'needs a command to start, or a url to connect to');
  if (second) return refuse(second, `the server also has ${first}; keep one of the two`);

  const isLocal = first === 'command';
  if (server.type && isLocal !== LOCAL_TYPES.some((type) => type === server.type))
    refuse('type', `does not fit a server with a ${first}; write ${isLocal ? 'stdio' : 'http or sse'}`);
  // Clients write empty lists and mappings for the fields that they do not use.
  for (const field of isLocal ? (['headers'] as const) : (['args', 'cwd', 'envFile'] as const)) {
    if (Object.keys(server[field] ?? {}).length > 0)
      refuse(field, `is not for a server with a ${first}; remove it`);
  }
  for (const field of ['oauth', 'auth', 'headersHelper'] as const)
    if (server[field]) refuse(field, NO_SIGN_IN);
  if (server.sandboxEnabled) refuse('sandboxEnabled', NO_SANDBOX);
}

export function isEnabled({ disabled, enabled }: McpServerConfig): boolean {
  return disabled !== true && enabled !== false;
}

export function mcpServersSection(folder: string): z.ZodType<Record<string, McpServerConfig>> {
  const values = z.record(someText, aValue(folder));
  const ignored = z.unknown().describe('For another client. It has no effect here.').optional();
  const refused = z.unknown().describe('For another client. peerward refuses it.').optional();
  const server = z.strictObject({
    command: someText.describe('The program to start.').optional(),
    args: z.array(aScalar).describe("The program's arguments.").optional(),
    env: values
      .describe("The program's environment variables. It also inherits HOME, PATH and a few more.")
      .optional(),
    envFile: someText.describe('A file of NAME=value lines. Values in env override it.').optional(),
    cwd: someText.describe("The program's working directory. Default: this config's folder.").optional(),
    url: someText.describe('The URL of an HTTP server.').optional(),
    serverUrl: someText.describe('The same as url.').optional(),
    httpUrl: someText.describe('The same as url.').optional(),
    headers: values.describe('Sent with each request to url.').optional(),
    type: inAnyCase(
      z
        .enum([...LOCAL_TYPES, ...REMOTE_TYPES])
        .describe('The transport. Default: stdio for a command. For a url, http is tried and then sse.'),
    ).optional(),
    disabled: z.boolean().describe('If true, the server is not used.').optional(),
    enabled: z.boolean().describe('If false, the server is not used.').optional(),
    includeTools: toolNames('The only tools that scripts may call. Default: all.'),
    tools: toolNames('The same as includeTools.'),
    excludeTools: toolNames('Tools that scripts may not call.'),
    disabledTools: toolNames('The same as excludeTools.'),
    startTimeoutMs: aCount(
      anInteger(1, MAX_START_TIMEOUT_MS),
      'Milliseconds in which the server must start and list its tools. Default 30000.',
    ),
    alwaysAllow: ignored,
    autoApprove: ignored,
    trust: ignored,
    timeout: ignored,
    description: ignored,
    dev: ignored,
    gallery: ignored,
    version: ignored,
    oauth: refused,
    auth: refused,
    headersHelper: refused,
    sandboxEnabled: refused,
  });
  const name = z.string().regex(/^[ -~]{1,64}$/, { error: "a server's name is up to 64 ASCII characters" });
  return z
    .record(name, server.superRefine(checkServer))
    .refine((servers) => Object.keys(servers).length <= MAX_SERVERS, {
      error: `has more than ${MAX_SERVERS} servers; remove some`,
    })
    .describe('MCP servers whose tools the scripts of "peerward mcp --scripts" may call.');
}
