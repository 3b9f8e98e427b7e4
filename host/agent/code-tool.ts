/**
 * `codeTool`: gives a script runner the shape of an AI SDK tool.
 * @module
 */
import { messageOf } from '../../shared/errors.js';
import { aBoolean, aString, checkOptions, type Rules } from '../../shared/options.js';
import { checkRequired } from '../../shared/wire/arguments.js';
import type { Host } from '../core/api/types.js';
import { emitWarning } from '../support/process-warning.js';
import { CODE_TOOL_RULES } from './options.js';
import { createScriptSchema } from './script-input.js';
import { ScriptRunner, type ScriptRun } from './script-runner.js';
import type { CodeResult, CodeTool, CodeToolOptions, DurableCodeTool, ToolAnswer } from './types.js';

const ANSWER_RULES: Rules<ToolAnswer> = { approved: aBoolean, reason: aString };

/** The model is not told the cause of a fault on the host's side, so the application is. */
function resultFor({ result, error }: ScriptRun): CodeResult {
  if (error?.code === 'ERR_CRASHED')
    emitWarning(
      `a script failed because of a fault in the host: ${error.message}${error.cause ? ` (${messageOf(error.cause)})` : ''}`,
    );
  return result;
}

/**
 * Returns one tool with which a model runs a script in the sandbox. The script can call `tools`, and nothing else.
 *
 * ```js
 * const code = codeTool(host, { tools: { weather, sendEmail }, approve: ({ tool, input }) => ask(tool, input) });
 * await generateText({ model, tools: { code }, prompt });
 * ```
 */
export function codeTool<Context>(
  host: Host<Context>,
  options: CodeToolOptions & { store: NonNullable<CodeToolOptions['store']> },
): DurableCodeTool;
export function codeTool<Context>(host: Host<Context>, options?: CodeToolOptions): CodeTool;
export function codeTool(host: Host, options: CodeToolOptions = {}): CodeTool | DurableCodeTool {
  checkOptions(options, CODE_TOOL_RULES, 'codeTool');
  const { onEvent } = options;
  const runner = new ScriptRunner(host, options);
  const tool: CodeTool = {
    description: runner.description,
    inputSchema: createScriptSchema(),
    execute: async (call, given) => resultFor(await runner.run(call, { ...given, onEvent })),
  };
  if (options.store === undefined) return tool;
  return {
    ...tool,
    async answer(id, useId, answer, given) {
      checkOptions(answer, ANSWER_RULES, 'answer');
      checkRequired(answer.approved, aBoolean, 'approved', 'answer');
      checkRequired(useId, aString, 'the useId', 'answer');
      return resultFor(await runner.answer(id, useId, answer, { ...given, onEvent }));
    },
  };
}
