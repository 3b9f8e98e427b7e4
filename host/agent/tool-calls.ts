/**
 * Runs the tool calls of one script, and remembers what became of each. Every call passes the same steps, in this
 * order: a free place, the schema, approval, and then the tool.
 * @module
 */
import pLimit, { type LimitFunction } from 'p-limit';
import { messageOf } from '../../shared/errors.js';
import { approximateValue } from '../../shared/values/approximate.js';
import type { GrantFailure } from '../../shared/worker-messages.js';
import type { GrantContext, Grants } from '../core/api/types.js';
import { failureOf } from '../core/call/grant-failure.js';
import { currentGrantContext } from '../core/call/nesting.js';
import { withTraits } from '../core/seams/grant-traits.js';
import { markMethod } from '../core/seams/methods.js';
import { emitWarning } from '../support/process-warning.js';
import type { Redactor } from '../support/redaction/redactor.js';
import type { Catalog } from './description/catalog.js';
import { nest } from './tools/groups.js';
import { CheckBudget } from './tools/json-schema.js';
import { checkInput, resultOfFunction, resultOfTool } from './tools/run-tool.js';
import { notApproved, statusOfFailure, toolError } from './tools/tool-errors.js';
import { DESCRIBE, SEARCH, type SchemaTool, type Tool } from './tools/tool-table.js';
import type { CodeEvent, CodeToolOptions, ExecuteOptions, ToolCallStatus } from './types.js';
import { describeToolError, previewOf, type ToolCallRecord } from './tool-call-list.js';

export interface ToolSettings {
  tools: Tool[];
  catalog: Catalog;
  concurrency: number;
  redactor: Redactor;
  approve: CodeToolOptions['approve'];
  canSuspend: boolean;
}

type Method = (...inputs: unknown[]) => unknown;

/** What a use of a grant returns to leave it pending. */
const SUSPENDED = Symbol('suspended');

function asMethod(run: Method): Method {
  markMethod({ name: run.name, group: run, run });
  return run;
}

/** The AI SDK and many HTTP clients name an error's status in another way. */
function withStatus(thrown: unknown): unknown {
  if (!(thrown instanceof Object) || 'status' in thrown) return thrown;
  const { name, message, code, statusCode, response } = thrown as Record<string, unknown>;
  const status = statusCode ?? (Object(response) as { status?: unknown }).status;
  return status === undefined
    ? thrown
    : Object.assign(new Error('', { cause: thrown }), { name, message, code, status });
}

export class ToolCalls {
  /** By `useId`, in the order of the script's calls. A call that has not reached its tool has no status yet. */
  readonly records = new Map<string, Omit<ToolCallRecord, 'status'> & { status?: ToolCallStatus }>();
  readonly #settings: ToolSettings;
  readonly #options: ExecuteOptions;
  readonly #emit: ((event: CodeEvent) => void) | undefined;
  readonly #limit: LimitFunction;
  readonly #checkBudget = new CheckBudget();

  constructor(
    settings: ToolSettings,
    options: ExecuteOptions,
    emit: ((event: CodeEvent) => void) | undefined,
  ) {
    this.#settings = settings;
    this.#options = options;
    this.#emit = emit;
    this.#limit = pLimit(settings.concurrency);
  }

  grants(): Grants {
    const { tools, catalog } = this.#settings;
    return nest<unknown>([
      ...tools.map((tool) => [tool.grantName.split('.'), this.#grantFor(tool)] as const),
      [[SEARCH], asMethod((query) => catalog.search(query))],
      [[DESCRIBE], asMethod((...names) => catalog.describe(names.flat()))],
    ]) as Grants;
  }

  #grantFor(tool: Tool): object {
    if (tool.kind !== 'grant' || tool.grant.method)
      return asMethod((...inputs) => this.#call(tool, inputs, currentGrantContext() as GrantContext));
    const grant = (input: unknown, context: GrantContext): unknown => this.#call(tool, [input], context);
    const { traits, isReader } = tool.grant;
    return traits ? withTraits(grant, { ...traits, readers: isReader ? [grant] : [] }) : grant;
  }

  #call(tool: Tool, inputs: unknown[], context: GrantContext): Promise<unknown> {
    const { useId, signal } = context;
    const { redactor } = this.#settings;
    this.records.set(useId, { tool: tool.name, input: previewOf(inputs, redactor) });
    return this.#limit(async () => {
      signal.throwIfAborted();
      try {
        const result = await this.#run(tool, inputs, context);
        this.#end(useId, result === SUSPENDED ? 'pending' : 'completed');
        return result === SUSPENDED ? undefined : result;
      } catch (thrown) {
        if (signal.aborted) {
          // A tool that was told to stop may have had its effect before it did.
          if (this.records.get(useId)?.status) this.#end(useId, 'unknown');
          throw thrown;
        }
        const error = withStatus(thrown);
        const failure = failureOf(error, redactor, true);
        this.#end(useId, statusOfFailure(failure.code), failure);
        throw error;
      }
    });
  }

  async #run(tool: Tool, inputs: unknown[], context: GrantContext): Promise<unknown> {
    const { useId, signal } = context;
    if (tool.kind === 'schema') return await this.#runWithSchema(tool, inputs, context);
    this.#start(useId);
    if (tool.kind === 'function') return await resultOfFunction(tool.execute(...inputs), signal);
    return await tool.grant(tool.grant.method ? inputs : inputs[0], context);
  }

  async #runWithSchema(tool: SchemaTool, inputs: unknown[], context: GrantContext): Promise<unknown> {
    const { useId, signal, proceeding } = context;
    const options = { messages: [], ...this.#options, toolCallId: useId, abortSignal: signal };
    const input = await checkInput(tool, inputs, this.#checkBudget);
    if (tool.needsApproval && !proceeding) {
      const decision = await this.#decide(tool, input, options, context);
      if (decision === undefined && this.#settings.canSuspend) {
        context.suspend({ input: approximateValue(input) });
        return SUSPENDED;
      }
      if (decision !== true) throw notApproved(tool.name, undefined);
    }
    signal.throwIfAborted();
    this.#start(useId);
    return await resultOfTool(tool, input, options);
  }

  /** What the application's callbacks throw is not the script's to see, and never counts as approval. */
  async #decide(
    tool: SchemaTool,
    input: unknown,
    options: object,
    { useId, signal }: GrantContext,
  ): Promise<unknown> {
    try {
      if (!(await tool.needsApproval?.(input, options))) return true;
      signal.throwIfAborted();
      return await this.#settings.approve?.({ tool: tool.name, input, useId, signal });
    } catch (error) {
      if (!signal.aborted) emitWarning(`asking whether ${tool.name} is approved threw: ${messageOf(error)}`);
      throw toolError(
        'ERR_TOOL_DENIED',
        `tools.${tool.name} did not run, because its approval could not be checked`,
      );
    }
  }

  #start(useId: string): void {
    const record = this.records.get(useId) as ToolCallRecord;
    record.status = 'unknown';
    this.#emit?.({ type: 'tool-start', tool: record.tool, useId, input: record.input });
  }

  #end(useId: string, status: ToolCallStatus, failure?: GrantFailure): void {
    const record = this.records.get(useId) as ToolCallRecord;
    const outcome = {
      status,
      ...(failure && { error: describeToolError(failure, this.#settings.redactor) }),
    };
    Object.assign(record, outcome);
    this.#emit?.({ type: 'tool-end', tool: record.tool, useId, ...outcome });
  }
}
