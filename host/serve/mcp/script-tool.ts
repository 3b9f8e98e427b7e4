/**
 * The tool that runs a script of the model's, and tells the model what such a script can use.
 * @module
 */
import { ABSENT_GLOBALS } from '../../support/absent-globals.js';
import { PeerwardError } from '../../../shared/errors.js';
import { globalsIn, grantTableOf } from '../../core/loading/grant-table.js';
import { DEFAULT_TIMEOUT_MS, sizeLimitsOf } from '../../core/api/option-rules.js';
import type { Host, RunOptions } from '../../core/api/types.js';
import { inputFrom, refuseOtherArguments, type Tool } from './tool.js';
import { describeBuiltIn } from './built-in-grants.js';
import { ANY_INPUT } from './input-schema.js';

export interface ScriptSettings extends Pick<
  RunOptions,
  'grants' | 'limits' | 'isolation' | 'modules' | 'record'
> {
  /** What each grant does, by its full name. */
  describe: ReadonlyMap<string, string>;
}

const INTRODUCTION = [
  'Runs JavaScript or TypeScript in a sandbox, and gives its result and its console output.',
  'The script is the body of an async function that sees `input` and `host`.',
  'Use `return` for the result, which must be JSON.',
  'Await all work whose result you need. Nothing is kept between scripts.',
].join(' ');

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

function describeEnvironment({ grants }: ScriptSettings): string {
  const hasFetch = 'fetch' in globalsIn(grantTableOf(grants));
  const absent = [...ABSENT_GLOBALS.keys()].filter((name) => name !== 'fetch' || !hasFetch);
  return [
    'It has standard JavaScript, console, timers, URL, TextEncoder, TextDecoder, atob, btoa, structuredClone,',
    'AbortController, crypto.randomUUID and crypto.getRandomValues.',
    `It has no network or files but through what is listed below, no node: modules, and none of require, ${absent.join(', ')}.`,
    'Avoid toLocaleString and its like. The clock is UTC, and moves only while the script waits.',
  ].join(' ');
}

function describeLimits({ limits = {}, isolation = 'thread' }: ScriptSettings): string {
  const { timeoutMs = DEFAULT_TIMEOUT_MS, cpuMs = timeoutMs } = limits;
  const { memoryMb, grantCalls } = sizeLimitsOf(limits, isolation);
  const time = `${timeoutMs} ms in all, ${Math.min(cpuMs, timeoutMs)} ms of computing`;
  return `Limits: ${time}, ${memoryMb} MB of memory, ${grantCalls} calls of host functions, and a result under 1 MiB.`;
}

function describeModules({ modules = [] }: ScriptSettings): string {
  if (modules.length === 0) return 'No package can be imported.';
  return `These packages can be imported, with \`await import("name")\`: ${modules.join(', ')}.`;
}

/** The expression by which a script reaches a grant. */
function accessTo(grant: string): string {
  const steps = grant
    .split('.')
    .map((key) => (IDENTIFIER.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`));
  return `host${steps.join('')}`;
}

function describeGrants({ grants, describe }: ScriptSettings): string {
  const lines = [...grantTableOf(grants)].map(([name, { traits }]) => {
    const words = [traits && describeBuiltIn(name, traits), describe.get(name)?.trim()]
      .filter(Boolean)
      .join(' ');
    const use = traits?.global === 'fetch' ? 'the global fetch(url, init)' : `${accessTo(name)}(argument)`;
    return `- ${use}${words ? `: ${words}` : ''}`;
  });
  if (lines.length === 0) return '`host` has no functions.';
  return ['Each function of `host` takes at most one JSON argument, and returns a promise:', ...lines].join(
    '\n',
  );
}

/** `settings.limits` must include the host's, since they are told to the model. */
export function scriptTool(host: Host, settings: ScriptSettings): Tool {
  const { grants, limits, isolation, modules, record } = settings;
  const paragraphs = [describeLimits(settings), describeModules(settings), describeGrants(settings)];
  return {
    listing: {
      name: 'run_script',
      description: [INTRODUCTION, describeEnvironment(settings), ...paragraphs].join('\n\n'),
      inputSchema: {
        type: 'object',
        properties: {
          script: { type: 'string', description: 'The body of an async function.' },
          input: ANY_INPUT,
        },
        required: ['script'],
        additionalProperties: false,
      },
    },
    origin: 'the script tool',
    isScript: true,
    call(args, options) {
      if (typeof args.script !== 'string') {
        throw new PeerwardError('ERR_OPTIONS', 'the argument "script" must be a string that holds the code');
      }
      refuseOtherArguments(args, ['script', 'input']);
      const input = inputFrom(args.input);
      return host.run(args.script, { ...options, input, grants, limits, isolation, modules, record });
    },
  };
}
