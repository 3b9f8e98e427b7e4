/**
 * The steps of one tool call that depend on the kind of tool: checking its input, and getting its result.
 * @module
 */
import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../../../shared/errors.js';
import { isRecord } from '../../../shared/options.js';
import { approximateValue } from '../../../shared/values/approximate.js';
import { isMcpError, valueOfMcpResult } from '../mcp-tools.js';
import type { CheckBudget, Issue } from './json-schema.js';
import { findMisspeltKey } from './misspelt-keys.js';
import { modelOutputOf } from './model-output.js';
import { toolError } from './tool-errors.js';
import type { SchemaTool } from './tool-table.js';

/** The first few issues are enough to mend an input. */
const MAX_ISSUES = 10;

/** A plain generator's values are held until it ends. */
const MAX_YIELDS = 100_000;

function describeIssue({ path, message }: Issue): string {
  return `${['input', ...path.map(String)].join('.')}: ${message}`;
}

/** `list.map(tools.get)` passes an index and the list too. */
function isFromMap(inputs: unknown[]): boolean {
  return inputs.length === 3 && typeof inputs[1] === 'number' && Array.isArray(inputs[2]);
}

/** Gives what the tool must get. Throws, for the script, if the tool must not run. */
export async function checkInput(tool: SchemaTool, inputs: unknown[], budget: CheckBudget): Promise<unknown> {
  const refuse = (problem: string): Error =>
    toolError('ERR_TOOL_INPUT', `tools.${tool.name} did not run: ${problem}`);
  if (inputs.slice(1).some((input) => input !== undefined) && !isFromMap(inputs))
    throw refuse('it takes one argument, so put the values in one object');
  const [input] = inputs;
  const { inputSchema } = tool;
  if (!inputSchema) return input;
  const check = (value: unknown): ReturnType<typeof inputSchema.check> =>
    inputSchema
      .check(value, budget)
      .catch((error: unknown) => ({ issues: [{ path: [], message: messageOf(error) }] }));

  const misspelt = findMisspeltKey(input, inputSchema.toJson());
  if (misspelt) throw refuse(`its input is invalid. ${describeIssue(misspelt)}`);
  // A tool whose fields are all optional may be called with no argument.
  const checked = await check(input === undefined ? {} : input);
  if (!checked.issues) return checked.value;
  const withNothing = input === undefined ? await check(undefined) : checked;
  if (!withNothing.issues) return withNothing.value;
  throw refuse(`its input is invalid. ${checked.issues.slice(0, MAX_ISSUES).map(describeIssue).join('; ')}`);
}

function isGenerated(result: unknown): result is AsyncIterable<unknown> {
  if (!isRecord(result)) return false;
  return (
    Symbol.asyncIterator in result ||
    (result as { [Symbol.toStringTag]?: unknown })[Symbol.toStringTag] === 'Generator'
  );
}

/** Reads a generator to its end, and lets the event loop run, so that an endless one stops with its script. */
async function* valuesOf(generated: AsyncIterable<unknown>, signal: AbortSignal): AsyncGenerator<unknown> {
  for await (const value of generated) {
    yield value;
    await setImmediate(undefined, { signal });
  }
}

/** As in the AI SDK, a tool that is a generator reports its progress, and its last value is its result. */
export async function resultOfTool(
  tool: SchemaTool,
  input: unknown,
  options: { toolCallId: string; abortSignal: AbortSignal },
): Promise<unknown> {
  const { toolCallId, abortSignal } = options;
  let result = await tool.execute(input, options);
  if (isGenerated(result)) {
    const values = valuesOf(result, abortSignal);
    result = undefined;
    for await (const value of values) result = value;
  }
  if (tool.toModelOutput)
    result = await modelOutputOf(tool.toModelOutput, { toolCallId, input, output: result });
  const isMcpResult = tool.givesMcpResults || isMcpError(result);
  return approximateValue(isMcpResult ? valueOfMcpResult(result) : result);
}

/** A plain generator gives the list of its values. */
export async function resultOfFunction(returned: unknown, signal: AbortSignal): Promise<unknown> {
  const result = await returned;
  if (!isGenerated(result)) return approximateValue(result);
  const values: unknown[] = [];
  for await (const value of valuesOf(result, signal)) {
    if (values.push(value) > MAX_YIELDS) throw new Error(`the tool yielded more than ${MAX_YIELDS} values`);
  }
  return approximateValue(values);
}
