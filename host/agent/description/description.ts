/**
 * Tells a model how to write a script, and what the script can use.
 * @module
 */
import { NODE_MODULES } from '../../../shared/node-modules.js';
import { DEFAULT_LOCALE, DEFAULT_TIME_ZONE } from '../../../shared/worker-messages.js';
import { sizeLimitsOf } from '../../core/api/option-rules.js';
import type { RunOptions } from '../../core/api/types.js';
import type { ScriptLimits } from '../options.js';
import { DESCRIBE, SEARCH, type Tool } from '../tools/tool-table.js';
import { declareTools, isFetch } from './declarations.js';
import { memberPath } from './source-text.js';

type Environment = Pick<RunOptions, 'modules' | 'isolation' | 'locale' | 'timeZone'>;

const INTRODUCTION = [
  'Runs JavaScript or TypeScript in a sandbox, and gives its result and its console output.',
  'Write the body of an async function that sees `tools` and `input`, and `return` only the data that you need.',
  'Await every tool call; use Promise.all for independent ones. A tool that fails throws an Error, which may have a `status`.',
  'Inputs and results are JSON, so a date is an ISO string.',
  'Nothing is kept between scripts. If a script fails, its completed tool calls are not undone, so do not repeat them.',
].join(' ');

const HOW_TO_FIND = [
  'There are too many tools to declare here. Before you use one, run a script that returns its declaration:',
  `\`await tools.${SEARCH}("some words")\` gives the names and descriptions of the tools that match,`,
  `and \`await tools.${DESCRIBE}("name", "group.name")\` gives their TypeScript declarations.`,
].join(' ');

function describeEnvironment(tools: Tool[], environment: Environment): string {
  const { locale = DEFAULT_LOCALE, timeZone = DEFAULT_TIME_ZONE, modules = [] } = environment;
  const nodeModules = NODE_MODULES.filter((name) => !name.includes('/'));
  const fetch = tools.find(isFetch);
  return [
    'It has standard JavaScript with Intl, console, timers, Buffer, and web APIs such as URL and crypto.subtle.',
    `Of Node's modules it can import only ${nodeModules.join(', ')}.`,
    modules.length === 0
      ? 'No package can be imported.'
      : `These packages can be imported: ${modules.join(', ')}.`,
    fetch
      ? `It has the global fetch(url, init). ${fetch.description} It has no files but through the tools.`
      : 'It has no fetch, and no network or files but through the tools.',
    `The locale is ${locale} and the time zone is ${timeZone}. The clock moves only while the script waits.`,
  ].join(' ');
}

function describeLimits({ call, resultBytes }: ScriptLimits, { isolation = 'thread' }: Environment): string {
  const { memoryMb, grantCalls } = sizeLimitsOf(call, isolation);
  const time = `${call.timeoutMs} ms in all, ${Math.min(call.cpuMs, call.timeoutMs)} ms of computing`;
  return `Limits: ${time}, ${memoryMb} MB of memory and ${grantCalls} tool calls. A result is cut at ${resultBytes} bytes of JSON.`;
}

function listNames(tools: Tool[], maxBytes: number): string {
  const names: string[] = [];
  let bytes = 0;
  for (const { path } of tools) {
    const name = memberPath(path);
    bytes += Buffer.byteLength(name) + 2;
    if (bytes > maxBytes) return `${names.join(', ')}, and ${tools.length - names.length} more`;
    names.push(name);
  }
  return names.join(', ');
}

function describeTools(tools: Tool[], maxBytes: number): string {
  if (tools.length === 0) return '`tools` has no functions.';
  const declarations = declareTools(tools, maxBytes);
  if (declarations !== undefined) return `\`\`\`ts\n${declarations}\n\`\`\``;
  return `${HOW_TO_FIND}\n\nThe members of \`tools\` are: ${listNames(tools, maxBytes)}.`;
}

export function describeCodeTool(tools: Tool[], limits: ScriptLimits, environment: Environment): string {
  const declared = tools.filter((tool) => !isFetch(tool));
  return [
    INTRODUCTION,
    describeEnvironment(tools, environment),
    describeLimits(limits, environment),
    describeTools(declared, limits.descriptionBytes),
  ].join('\n\n');
}
