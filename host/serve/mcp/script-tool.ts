/**
 * The tool that runs a script of the model's, and tells the model what such a script can use.
 * @module
 */
import { NODE_MODULES } from '../../../shared/node-modules.js';
import { DEFAULT_LOCALE, DEFAULT_TIME_ZONE } from '../../../shared/worker-messages.js';
import { PeerwardError } from '../../../shared/errors.js';
import { grantTableOf } from '../../core/loading/grant-table.js';
import { DEFAULT_TIMEOUT_MS, sizeLimitsOf } from '../../core/api/option-rules.js';
import type { Host, RunOptions } from '../../core/api/types.js';
import { inputFrom, refuseOtherArguments, type Tool } from './tool.js';
import { describeBuiltIn } from './built-in-grants.js';
import { ANY_INPUT } from './input-schema.js';

export interface ScriptSettings extends Pick<
  RunOptions,
  'grants' | 'limits' | 'isolation' | 'locale' | 'timeZone' | 'modules' | 'record'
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

function describeEnvironment({
  locale = DEFAULT_LOCALE,
  timeZone = DEFAULT_TIME_ZONE,
}: ScriptSettings): string {
  const nodeModules = NODE_MODULES.filter((name) => !name.includes('/'));
  return [
    'It has standard JavaScript with Intl, console, timers, Buffer, and web APIs such as URL, streams and crypto.subtle.',
    `Of Node's modules it has only these, with \`await import("node:name")\`: ${nodeModules.join(', ')}.`,
    'It has no require, and no network or files but through what is listed below.',
    `The locale is ${locale} and the time zone is ${timeZone}. The clock moves only while the script waits.`,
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
  const { grants, limits, isolation, locale, timeZone, modules, record } = settings;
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
      return host.run(args.script, {
        ...options,
        input,
        grants,
        limits,
        isolation,
        locale,
        timeZone,
        modules,
        record,
      });
    },
  };
}
