/**
 * The tools of an MCP server as tools for a script, and what a script gets for their results.
 * @module
 */
import { messageOf, PeerwardError } from '../../shared/errors.js';
import { isRecord } from '../../shared/options.js';
import { MAX_DURATION_MS } from '../core/api/option-rules.js';
import { toolError } from './tools/tool-errors.js';
import type { ExecuteOptions } from './types.js';

interface ListedTool {
  name: string;
  title?: string | undefined;
  description?: string | undefined;
  inputSchema: object;
  outputSchema?: object | undefined;
}

/** What is used of the `Client` of either version of the official SDK. */
export interface McpClient {
  listTools(params?: { cursor?: string }): Promise<{ tools: ListedTool[]; nextCursor?: string | undefined }>;
  callTool(params: { name: string; arguments?: Record<string, unknown> }, ...rest: never[]): Promise<unknown>;
}

export interface McpTool {
  description: string;
  inputSchema: object;
  outputSchema?: object;
  execute: (input: unknown, options?: ExecuteOptions) => Promise<unknown>;
}

/** Ends a list whose cursor never runs out. */
const MAX_PAGES = 1000;

/** By `execute`, so that the mark survives `{ ...tool, needsApproval: true }`. */
const ownTools = new WeakSet<object>();

export function isMcpTool({ execute }: Record<string, unknown>): boolean {
  return ownTools.has(execute as object);
}

/** The AI SDK's own MCP client makes tools that have this member, and that give the protocol's result as it is. */
export function givesMcpResults(definition: Record<string, unknown>): boolean {
  return '_meta' in definition && typeof definition.toModelOutput === 'function';
}

function isText(block: unknown): block is { text: string } {
  return isRecord(block) && block.type === 'text' && typeof block.text === 'string';
}

export function isMcpError(result: unknown): boolean {
  return isRecord(result) && result.isError === true && Array.isArray(result.content);
}

/** Gives the structured content, or else the text, or else the blocks. Text is never parsed, since a file may only look like JSON. */
export function valueOfMcpResult(result: unknown): unknown {
  if (!isRecord(result)) return result;
  const { content, structuredContent, isError } = result;
  if (!Array.isArray(content) && structuredContent === undefined) return result;
  const blocks: unknown[] = Array.isArray(content) ? content : [];
  const text = blocks
    .filter(isText)
    .map((block) => block.text)
    .join('\n');
  if (isError === true) {
    const status = isRecord(structuredContent) ? structuredContent.status : undefined;
    const message = text || JSON.stringify(structuredContent) || 'the tool failed, and did not say why';
    throw Object.assign(new Error(message), { status });
  }
  if (structuredContent !== undefined) return structuredContent;
  return blocks.every(isText) ? text : blocks;
}

async function callTool(
  client: McpClient,
  name: string,
  input: unknown,
  signal?: AbortSignal,
): Promise<unknown> {
  const params = { name, arguments: (input ?? {}) as Record<string, unknown> };
  // The script's own time limit ends the request, through the signal. The client's default is one minute.
  const options = { timeout: MAX_DURATION_MS, ...(signal && { signal }) };
  // Version 1 of the SDK takes an optional schema before the options, and so declares only one parameter.
  const rest = client.callTool.length === 1 ? [undefined, options] : [options];
  try {
    return await client.callTool(params, ...(rest as never[]));
  } catch (error) {
    throw toolError(
      'ERR_TOOL_UNANSWERED',
      `the MCP server did not answer, so the tool may or may not have run: ${messageOf(error)}`,
    );
  }
}

function toolFor(client: McpClient, listed: ListedTool): McpTool {
  const { name, title = '', description = title, inputSchema, outputSchema } = listed;
  const execute: McpTool['execute'] = async (input, options) =>
    valueOfMcpResult(await callTool(client, name, input, options?.abortSignal));
  ownTools.add(execute);
  return { description, inputSchema, ...(outputSchema && { outputSchema }), execute };
}

/**
 * Returns the tools of a connected MCP client, by name, in the form that `codeTool` takes. The list is read once.
 *
 * ```js
 * const code = codeTool(host, { tools: { files: await mcpTools(client) } });
 * ```
 */
export async function mcpTools(client: McpClient): Promise<Record<string, McpTool>> {
  if (typeof client?.listTools !== 'function' || typeof client.callTool !== 'function') {
    throw new PeerwardError(
      'ERR_OPTIONS',
      'mcpTools: the argument must be a connected Client of the MCP SDK',
    );
  }
  const tools = new Map<string, McpTool>();
  let cursor: string | undefined;
  for (let pageCount = 0; pageCount < MAX_PAGES; pageCount++) {
    const page = await client.listTools(cursor === undefined ? undefined : { cursor });
    for (const listed of page.tools) tools.set(listed.name, toolFor(client, listed));
    if (!page.nextCursor) return Object.fromEntries(tools);
    cursor = page.nextCursor;
  }
  throw new PeerwardError(
    'ERR_LIMIT',
    `mcpTools: the server's list of tools has more than ${MAX_PAGES} pages`,
  );
}
