/**
 * Serves a set of tools over a pair of streams. It uses the SDK's low-level server, since the other one
 * validates arguments on the host.
 * @module
 */
import type { Readable, Writable } from 'node:stream';
import {
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type CallToolResult,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { PeerwardError } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import { quote, suggest } from '../../../shared/options.js';
import { boundReason } from '../../../shared/reason.js';
import { Progress } from './progress.js';
import { failureReply } from './replies.js';
import { toolsByName, type Arguments, type Outcome, type Tool, type ToolCall, type Warn } from './tool.js';

interface ServeOptions {
  input: Readable;
  output: Writable;
  version: string;
  /** When it resolves the server ends, as at the end of `input`. */
  stopped: Promise<void>;
  warn: Warn;
  /** Gets the whole error, of which the model sees a part. */
  onFailure: (tool: string, error: PeerwardError) => void;
}

/** Most unread input, in bytes, and so the longest message: each is held and parsed whole. */
const MAX_MESSAGE_BYTES = 10 * BYTES_PER_MB;

/** The transport's error for this has no class or code. */
const OVERFLOW = /^ReadBuffer exceeded/;

const TOO_LONG = `the client sent a message of more than ${MAX_MESSAGE_BYTES / BYTES_PER_MB} MiB; pass large data through a grant`;

async function outcomeOf(tool: Tool, args: Arguments, call: ToolCall): Promise<Outcome> {
  try {
    return await tool.call(args, call);
  } catch (cause) {
    // The SDK would send any other error's message to the client.
    const error =
      cause instanceof PeerwardError
        ? cause
        : new PeerwardError('ERR_CRASHED', 'the server failed', { cause });
    return { reply: failureReply(error), error };
  }
}

function progressOf({ _meta, notify, signal }: ServerContext['mcpReq']): Progress | undefined {
  const progressToken = _meta?.progressToken;
  if (progressToken === undefined) return undefined;
  return new Progress(async (update) => {
    if (!signal.aborted)
      await notify({ method: 'notifications/progress', params: { progressToken, ...update } });
  });
}

function createServer(tools: ReadonlyMap<string, Tool>, { version, onFailure }: ServeOptions): Server {
  async function answer(
    name: string,
    args: Arguments,
    request: ServerContext['mcpReq'],
  ): Promise<CallToolResult> {
    const tool = tools.get(name);
    if (!tool) {
      const message = `there is no tool ${quote(name)}; ${suggest(name, [...tools.keys()])}`;
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, boundReason(message));
    }
    const { signal } = request;
    const progress = progressOf(request);
    const report = progress && ((line: string) => progress.report(line));
    const { reply, error } = await outcomeOf(tool, args, {
      signal,
      tags: { via: 'mcp', tool: name },
      report,
    });
    await progress?.end();
    if (error && !signal.aborted) onFailure(name, error);
    return reply;
  }

  const server = new Server({ name: 'peerward', version }, { capabilities: { tools: {} } });
  server.setRequestHandler('tools/list', () => ({
    tools: [...tools.values()].map(({ listing }) => listing),
  }));
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    const reply = await answer(params.name, params.arguments ?? {}, mcpReq);
    // For a revision whose structured content must be an object, this puts any other value under `result`.
    return server.projectCallToolResult(reply, undefined);
  });
  return server;
}

/** Settles when the connection has ended, which aborts the calls that are still running. */
export function serveTools(list: Tool[], options: ServeOptions): Promise<void> {
  const { input, output, stopped, warn } = options;
  const tools = toolsByName(list, warn);
  // The transport adds listeners for each reply that waits for the client to read.
  output.setMaxListeners(0);
  const transport = new StdioServerTransport(input, output, { maxBufferSize: MAX_MESSAGE_BYTES });
  return new Promise((resolve, reject) => {
    const connection = serveStdio(() => createServer(tools, options), {
      transport,
      onerror({ message }) {
        if (OVERFLOW.test(message)) reject(new PeerwardError('ERR_LIMIT', TOO_LONG));
        else warn(`a message was dropped: ${boundReason(message).replace(/\s+/g, ' ')}`);
      },
    });
    // `serveStdio` has set this, and has no event of its own for the end.
    const closeServer = transport.onclose;
    transport.onclose = () => {
      closeServer?.();
      resolve();
    };
    void stopped.then(() => connection.close());
  });
}
