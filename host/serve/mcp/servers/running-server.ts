/**
 * One of the config's MCP servers, for as long as peerward runs. If it is lost, the calls that it had fail, and the
 * next call starts it again. No call is ever sent twice.
 * @module
 */
import {
  StreamableHTTPClientTransport,
  type CallToolRequestParams,
  type CallToolResult,
  type Tool as Listing,
} from '@modelcontextprotocol/client';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../../shared/errors.js';
import { quote } from '../../../../shared/options.js';
import type { ConfiguredServer } from '../../../config/configured-servers.js';
import { MIN_SUBSTRING_LENGTH } from '../../../support/redaction/call-secrets.js';
import { Redactor } from '../../../support/redaction/redactor.js';
import { connect, explain, httpStatusOf, NO_TIMEOUT_MS, type Connection } from './connect.js';
import { ServerLog } from './server-log.js';

export interface ServerOptions {
  version: string;
  /** What the host redacts, with every server's secrets. */
  redactor: Redactor;
  /** Writes a line to peerward's standard error. */
  print: (text: string) => void;
}

/** Clients give peerward itself about this long. */
const DEFAULT_START_TIMEOUT_MS = 30_000;

/** How long a server over HTTP gets to hear that its session has ended. */
const END_SESSION_MS = 750;

const MAX_PROBLEM_BYTES = 4096;

/** With these, a server refuses a session that it no longer knows. The specification has 404, and many use 400. */
const LOST_SESSION_STATUSES = [400, 404];

/** The rest of a tool's listing has names, which a call must spell as the server does. */
const PROSE_KEYWORDS = ['title', 'description', 'default', 'examples'];

function isDistinctive(secret: string): boolean {
  return secret.length >= MIN_SUBSTRING_LENGTH;
}

function withoutSecrets(value: unknown, redactor: Redactor): unknown {
  if (typeof value === 'string') return redactor.removeConfigured(value);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => withoutSecrets(item, redactor));
  const entries = Object.entries(value).map(([name, member]) => [
    redactor.removeConfigured(name),
    withoutSecrets(member, redactor),
  ]);
  return Object.fromEntries(entries);
}

export class RunningServer {
  readonly #subject: string;
  readonly #log: ServerLog;
  readonly #closed = new AbortController();
  /** For what the server says to a script or the model, which can use its secrets and must not read them. */
  readonly #ownSecrets: Redactor;
  #connection: Promise<Connection> | undefined;

  constructor(
    readonly configured: ConfiguredServer,
    readonly options: ServerOptions,
  ) {
    const { name, secrets } = configured;
    this.#subject = `the MCP server ${quote(name)}`;
    this.#ownSecrets = new Redactor({ secrets: secrets.filter(isDistinctive) });
    // The log is redacted a line at a time, and a key may have several.
    const lines = secrets.flatMap((secret) => secret.split('\n')).map((line) => line.trim());
    const redactor = options.redactor.with({
      secrets: lines.filter(isDistinctive),
    });
    this.#log = new ServerLog(redactor, (line) => options.print(`[${name}] ${line}`));
  }

  /** Starts the server, and gives its tools. */
  async start(): Promise<Listing[]> {
    const { tools } = await this.#connected();
    const redactProse = (key: string, value: unknown): unknown =>
      PROSE_KEYWORDS.includes(key) ? withoutSecrets(value, this.#ownSecrets) : value;
    return JSON.parse(JSON.stringify(tools, redactProse)) as Listing[];
  }

  /** The last lines of its standard error, redacted. */
  lastLines(): string[] {
    return this.#log.lastLines();
  }

  async callTool(params: CallToolRequestParams, signal: AbortSignal | undefined): Promise<CallToolResult> {
    const connection = await this.#connected();
    const result = await connection.client
      .callTool(params, { signal, timeout: NO_TIMEOUT_MS })
      .catch((error: unknown) => this.#fail(error, connection));
    return withoutSecrets(
      result,
      result.isError ? this.options.redactor : this.#ownSecrets,
    ) as CallToolResult;
  }

  async close(): Promise<void> {
    this.#closed.abort(new Error('peerward is stopping'));
    const { client, transport } = (await this.#connection?.catch(() => undefined)) ?? {};
    if (transport instanceof StreamableHTTPClientTransport)
      await Promise.race([transport.terminateSession().catch(() => undefined), sleep(END_SESSION_MS)]);
    await client?.close();
  }

  /** The error that it throws has no cause, since that is not redacted and would reach the log. */
  async #fail(error: unknown, { client, transport }: Connection): Promise<never> {
    const problem = `${this.#subject} failed: ${this.#shown(explain(error, transport))}`;
    if (transport.sessionId !== undefined && LOST_SESSION_STATUSES.includes(httpStatusOf(error) ?? 0))
      await client.close();
    throw new Error(problem);
  }

  #connected(): Promise<Connection> {
    if (this.#connection) return this.#connection;
    const connecting = this.#connect().then(
      (connection) => {
        connection.client.onclose = () => {
          if (this.#connection !== connecting || this.#closed.signal.aborted) return;
          this.#connection = undefined;
          const problem = this.#shown(explain('the connection was closed', connection.transport));
          this.options.print(`warning: ${this.#subject} was lost: ${problem}; the next call starts it again`);
        };
        return connection;
      },
      (error: unknown) => {
        this.#connection = undefined;
        throw new Error(`${this.#subject} did not start: ${this.#shown(messageOf(error))}`);
      },
    );
    return (this.#connection = connecting);
  }

  async #connect(): Promise<Connection> {
    const { startTimeoutMs = DEFAULT_START_TIMEOUT_MS } = this.configured.written;
    const late = new AbortController();
    const problem = `it gave no answer in ${startTimeoutMs} ms; if it is only slow, raise its startTimeoutMs`;
    const timer = setTimeout(() => late.abort(new Error(problem)), startTimeoutMs);
    try {
      return await connect(this.configured, {
        version: this.options.version,
        signal: AbortSignal.any([late.signal, this.#closed.signal]),
        onStderr: (text) => this.#log.write(text),
      });
    } finally {
      clearTimeout(timer);
    }
  }

  #shown(problem: string): string {
    return this.options.redactor.redactAndCut(problem, MAX_PROBLEM_BYTES).text;
  }
}
