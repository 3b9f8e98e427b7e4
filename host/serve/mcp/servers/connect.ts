/**
 * Opens a connection to an MCP server, trying the older and newer ways to speak to it.
 * @module
 */
import {
  Client,
  ProtocolError,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type Tool as Listing,
  type Transport,
} from '@modelcontextprotocol/client';
import { messageOf } from '../../../../shared/errors.js';
import type { ConfiguredServer } from '../../../config/configured-servers.js';
import { unlessAborted } from '../../../core/call/abort-watch.js';
import { ProcessTransport } from './process-transport.js';

export interface Connection {
  client: Client;
  transport: Transport;
  tools: Listing[];
}

interface ConnectOptions {
  version: string;
  /** Its reason is the error. */
  signal: AbortSignal;
  onStderr: (text: string) => void;
}

interface Attempt {
  /** `auto` also offers the revisions from 2026-07-28 on, with a first message that makes some older servers exit. */
  mode: 'legacy' | 'auto';
  isSse: boolean;
}

/** The longest that a timer can wait. The SDK would otherwise give each request a minute. */
export const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** With these, a server says that it does not take this kind of request at this URL. */
const WRONG_KIND_STATUSES = [400, 404, 405];

export function httpStatusOf(error: unknown): number | undefined {
  if (error instanceof SseError) return error.code;
  return error instanceof SdkHttpError ? error.status : undefined;
}

/** What went wrong. It may quote the server, and is not redacted. */
export function explain(error: unknown, transport?: Transport): string {
  if (transport instanceof ProcessTransport && transport.ending !== undefined) return transport.ending;
  const status = httpStatusOf(error);
  if (status === 401 || status === 403)
    return `it answered with HTTP ${status}; check the token in its headers`;
  if (status !== undefined) return `it answered with HTTP ${status}`;
  // `fetch` keeps the reason in the cause.
  const code = (error as { cause?: { code?: unknown } } | undefined)?.cause?.code;
  return typeof code === 'string' ? `it could not be reached (${code})` : messageOf(error);
}

function transportTo({ target }: ConfiguredServer, isSse: boolean, options: ConnectOptions): Transport {
  if ('command' in target) return new ProcessTransport(target, options.onStderr);
  const Remote = isSse ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Remote(target.url, { requestInit: { headers: target.headers } });
}

function attemptsFor({ target, written: { type } }: ConfiguredServer): Attempt[] {
  const sse: Attempt = { mode: 'legacy', isSse: true };
  if (type === 'sse') return [sse];
  const usual: Attempt[] = [
    { mode: 'legacy', isSse: false },
    { mode: 'auto', isSse: false },
  ];
  return 'url' in target && type === undefined ? [...usual, sse] : usual;
}

async function open(transport: Transport, { mode }: Attempt, options: ConnectOptions): Promise<Connection> {
  const client = new Client({ name: 'peerward', version: options.version }, { versionNegotiation: { mode } });
  await client.connect(transport, { timeout: NO_TIMEOUT_MS });
  const { tools } = await client.listTools(undefined, { timeout: NO_TIMEOUT_MS });
  return { client, transport, tools };
}

/** If it fails, no process is left running, and the error's message is from `explain`. */
export async function connect(server: ConfiguredServer, options: ConnectOptions): Promise<Connection> {
  let firstProblem: string | undefined;
  for (const attempt of attemptsFor(server)) {
    options.signal.throwIfAborted();
    const transport = transportTo(server, attempt.isSse, options);
    try {
      return await unlessAborted(open(transport, attempt, options), options.signal);
    } catch (thrown) {
      const error: unknown = options.signal.aborted ? options.signal.reason : thrown;
      await transport.close();
      firstProblem ??= explain(error, transport);
      const isRefusal =
        error instanceof ProtocolError || WRONG_KIND_STATUSES.includes(httpStatusOf(error) ?? 0);
      if (!isRefusal) break;
    }
  }
  throw new Error(firstProblem);
}
