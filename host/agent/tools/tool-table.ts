/**
 * Reads the `tools` option into a flat list. It is read once, so later changes to the application's object grant nothing.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { isRecord, quote } from '../../../shared/options.js';
import { escapeToolKey } from '../../../shared/tool-names.js';
import { isId } from '../../../shared/wire/fields.js';
import {
  grantTableOf,
  hasMethodsOfAClass,
  MAX_GROUP_DEPTH,
  type GrantFunction,
} from '../../core/loading/grant-table.js';
import { traitsOf } from '../../core/seams/grant-traits.js';
import { GrantTool } from '../grant-tools.js';
import { givesMcpResults, isMcpTool } from '../mcp-tools.js';
import type { Tools } from '../types.js';
import type { ToModelOutput } from './model-output.js';
import { toolSchemaOf, type ToolSchema } from './tool-schema.js';

type ToolFunction<Result = unknown> = (...inputs: unknown[]) => Result;

interface Named {
  /** Its groups, and then its own key. */
  path: string[];
  name: string;
  grantName: string;
  description: string;
}

export interface SchemaTool extends Named {
  kind: 'schema';
  inputSchema: ToolSchema | undefined;
  outputSchema: ToolSchema | undefined;
  toModelOutput: ToModelOutput | undefined;
  needsApproval: ToolFunction | undefined;
  execute: ToolFunction;
  /** Whether it comes from `mcpTools`. */
  isMcp: boolean;
  givesMcpResults: boolean;
}

export type Tool =
  | SchemaTool
  | (Named & { kind: 'function'; execute: ToolFunction })
  | (Named & { kind: 'grant'; grant: GrantFunction });

/** The functions with which a script finds tools. */
export const SEARCH = '$search';
export const DESCRIBE = '$describe';

/** Each script gets a function for every tool, so this bounds what a script costs to start. */
export const MAX_TOOLS = 10_000;

/** With `execute`, any of these tells a tool from a group. `parameters` is the schema's name in AI SDK 4. */
const TOOL_FIELDS = ['description', 'inputSchema', 'parameters', 'outputSchema', 'needsApproval', 'type'];

function refuse(path: string[], problem: string): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', `codeTool: the tool ${quote(path.join('.'))} ${problem}`);
}

function isDefinition(member: Record<string, unknown>): boolean {
  if (typeof member.execute !== 'function') return false;
  return TOOL_FIELDS.some((field) => field in member) || Object.keys(member).length === 1;
}

function schemaOf(schema: unknown, side: 'input' | 'output', path: string[]): ToolSchema | undefined {
  if (schema === undefined || schema === null) return undefined;
  const known = toolSchemaOf(schema, side);
  if (known) return known;
  throw refuse(
    path,
    `has an ${side}Schema that is not recognized; pass a JSON Schema, or a schema such as z.object({ … })`,
  );
}

function approvalOf(definition: Record<string, unknown>): ToolFunction | undefined {
  const { needsApproval } = definition;
  if (typeof needsApproval === 'function') return needsApproval.bind(definition) as ToolFunction;
  return needsApproval ? () => true : undefined;
}

function descriptionOf(tool: object): string {
  const { description, title } = tool as Record<string, unknown>;
  return [description, title].find((text) => typeof text === 'string') ?? '';
}

function modelOutputIn(definition: Record<string, unknown>): ToModelOutput | undefined {
  const { toModelOutput } = definition;
  if (typeof toModelOutput !== 'function' || givesMcpResults(definition)) return undefined;
  return toModelOutput.bind(definition) as ToModelOutput;
}

function schemaTool(named: Named, definition: Record<string, unknown>): SchemaTool {
  const toModelOutput = modelOutputIn(definition);
  return {
    ...named,
    kind: 'schema',
    description: descriptionOf(definition),
    inputSchema: schemaOf(definition.inputSchema ?? definition.parameters, 'input', named.path),
    outputSchema: toModelOutput ? undefined : schemaOf(definition.outputSchema, 'output', named.path),
    toModelOutput,
    needsApproval: approvalOf(definition),
    execute: (definition.execute as ToolFunction).bind(definition),
    isMcp: isMcpTool(definition),
    givesMcpResults: givesMcpResults(definition),
  };
}

/** A built-in grant must get its context from the host, and never from the script's arguments. */
function functionTool(named: Named, member: ToolFunction, group: object): Tool {
  const description = descriptionOf(member);
  if (!traitsOf(member)) return { ...named, kind: 'function', description, execute: member.bind(group) };
  return grantTool(named, new GrantTool(named.name, grantTableOf({ member }).get('member') as GrantFunction));
}

function grantTool(named: Named, { grant, description }: GrantTool): Tool {
  return { ...named, kind: 'grant', grant, description };
}

function namedBy(path: string[]): Named {
  const grantName = path.map(escapeToolKey).join('.');
  if (path.includes('') || !isId(grantName))
    throw refuse(path, 'needs a name of 1 to 256 bytes, with its groups, and no control character');
  if (grantName === SEARCH || grantName === DESCRIBE) throw refuse(path, 'has a reserved name; rename it');
  return { path, name: path.join('.'), grantName, description: '' };
}

function checkGroup(group: unknown, path: string[]): Record<string, unknown> {
  if (!isRecord(group)) throw refuse(path, 'must be a function, an object with execute, or a group of those');
  if (typeof group.then === 'function') throw refuse(path, 'is a promise; await it');
  const { inputSchema, description } = group;
  if (typeof description === 'string' || (inputSchema && !isDefinition(Object(inputSchema) as typeof group)))
    throw refuse(path, 'has no execute function, so a script cannot run it; pass it to the model directly');
  if (path.length > MAX_GROUP_DEPTH) throw refuse(path, `is more than ${MAX_GROUP_DEPTH} groups deep`);
  if (hasMethodsOfAClass(group))
    throw refuse(path, 'is an instance of a class; list its functions, with methods(object, names)');
  return group;
}

function collect(group: Record<string, unknown>, path: string[], tools: Tool[]): void {
  for (const [key, member] of Object.entries(group)) {
    if (member === undefined) continue;
    const named = namedBy([...path, key]);
    if (tools.length === MAX_TOOLS) throw refuse(named.path, `exceeds the limit of ${MAX_TOOLS} tools`);
    if (typeof member === 'function') tools.push(functionTool(named, member as ToolFunction, group));
    else if (member instanceof GrantTool) tools.push(grantTool(named, member));
    else if (isRecord(member) && isDefinition(member)) tools.push(schemaTool(named, member));
    else collect(checkGroup(member, named.path), named.path, tools);
  }
}

export function listTools(given: Tools = {}): Tool[] {
  if (hasMethodsOfAClass(given)) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      'codeTool: tools must be a plain object; await a promise, and for a class use methods(object, names)',
    );
  }
  const tools: Tool[] = [];
  collect(given, [], tools);
  return tools;
}
