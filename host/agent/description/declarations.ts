/**
 * Declares tools in TypeScript, which models read more reliably than JSON Schema, and in fewer tokens.
 * @module
 */
import { isRecord } from '../../../shared/options.js';
import { nest, type Groups } from '../tools/groups.js';
import type { SchemaTool, Tool } from '../tools/tool-table.js';
import { TypeWriter } from './schema-types.js';
import { comment, propertyKey } from './source-text.js';

const MCP_RESULT = 'McpResult';
const MCP_RESULT_TYPE = `${comment('Text, which you must parse if it is JSON, unless the server sends data or media.')}type ${MCP_RESULT} = string | object;`;

function isOptional(schema: unknown): boolean {
  if (!isRecord(schema)) return true;
  const { type, required, anyOf, oneOf, allOf, $ref } = schema;
  return (
    type === 'object' &&
    !(Array.isArray(required) && required.length > 0) &&
    !(anyOf ?? oneOf ?? allOf ?? $ref)
  );
}

function isUntypedMcp(tool: Tool): boolean {
  return tool.kind === 'schema' && (tool.isMcp || tool.givesMcpResults) && !tool.outputSchema;
}

function signatureWithSchema(tool: SchemaTool, writer: TypeWriter): string {
  const schema = tool.inputSchema?.toJson();
  const input = writer.write(schema, [...tool.path, 'input']);
  const output = isUntypedMcp(tool)
    ? MCP_RESULT
    : writer.write(tool.outputSchema?.toJson(), [...tool.path, 'output']);
  return `(input${isOptional(schema) ? '?' : ''}: ${input}): Promise<${output}>`;
}

function signatureOf(tool: Tool, writer: TypeWriter): string {
  if (tool.kind === 'schema') return signatureWithSchema(tool, writer);
  const takesOne = tool.kind === 'grant' && !tool.grant.method;
  return `(${takesOne ? 'input?: unknown' : '...args: unknown[]'}): Promise<unknown>`;
}

function commentOn(tool: Tool): string {
  const mayNeedApproval = tool.kind === 'schema' && tool.needsApproval !== undefined;
  return comment(`${tool.description}${mayNeedApproval ? ' (May need approval.)' : ''}`).trimEnd();
}

function writeGroup(group: Groups<string[]>, indent: string): string[] {
  return Object.entries(group).flatMap(([key, member]) => {
    if (Array.isArray(member)) return member.map((line) => indent + line);
    return [`${indent}${propertyKey(key)}: {`, ...writeGroup(member, `${indent}  `), `${indent}};`];
  });
}

/** A script uses this grant through the global of that name. */
export function isFetch(tool: Tool): boolean {
  return tool.kind === 'grant' && tool.grant.traits?.global === 'fetch';
}

/** Gives nothing as soon as the text is longer than `maxBytes`. */
export function declareTools(tools: Tool[], maxBytes: number): string | undefined {
  const writer = new TypeWriter();
  const members: [string[], string[]][] = [];
  let length = 0;
  for (const tool of tools) {
    const method = `${propertyKey(tool.path.at(-1) as string)}${signatureOf(tool, writer)};`;
    const lines = [commentOn(tool), method].filter(Boolean);
    length += lines.join('').length;
    if (length > maxBytes) return undefined;
    members.push([tool.path, lines]);
  }
  const aliases = tools.some(isUntypedMcp) ? [MCP_RESULT_TYPE, ...writer.aliases] : writer.aliases;
  const text = [...aliases, 'declare const tools: {', ...writeGroup(nest(members), '  '), '};'].join('\n');
  return Buffer.byteLength(text) > maxBytes ? undefined : text;
}
