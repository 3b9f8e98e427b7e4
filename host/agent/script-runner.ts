/**
 * Runs a model's scripts with a set of tools. Both `codeTool` and `peerward mcp --scripts` are built on it.
 * @module
 */
import { PeerwardError } from '../../shared/errors.js';
import { quote } from '../../shared/options.js';
import type { LogEntry, Receipt } from '../../shared/receipt.js';
import { HostCore } from '../core/api/host.js';
import type { Host, RunOptions } from '../core/api/types.js';
import { callHook } from '../support/process-warning.js';
import { Catalog } from './description/catalog.js';
import { describeCodeTool } from './description/description.js';
import { DurableScripts, type StoredOutcome, type Stretch } from './durable-scripts.js';
import { scriptLimitsOf, type ScriptLimits } from './options.js';
import { resultOf, type ScriptOutcome } from './result.js';
import { checkScriptArguments, inputFrom } from './script-input.js';
import { prepareScript } from './script/prepare.js';
import type { ToolCallRecord } from './tool-call-list.js';
import { ToolCalls, type ToolSettings } from './tool-calls.js';
import { listTools, type Tool } from './tools/tool-table.js';
import type { CodeEvent, CodeResult, CodeToolOptions, ExecuteOptions, ToolAnswer } from './types.js';

export type RunnerSettings = Omit<CodeToolOptions, 'onEvent'> &
  Pick<RunOptions, 'locale' | 'timeZone' | 'record'>;

export type ScriptOptions = ExecuteOptions & Pick<RunOptions, 'tags'> & Pick<CodeToolOptions, 'onEvent'>;

export interface ScriptRun {
  result: CodeResult;
  receipt?: Receipt | undefined;
  /** The whole error, of which the model sees a part. */
  error?: PeerwardError | undefined;
}

function checkCanApprove(tools: Tool[], { approve, store }: RunnerSettings): void {
  const guarded = tools.find((tool) => tool.kind === 'schema' && tool.needsApproval);
  if (!guarded || approve || store) return;
  const advice = 'pass an approve callback, or a store in which the script can wait for an answer';
  throw new PeerwardError(
    'ERR_OPTIONS',
    `codeTool: the tool ${quote(guarded.name)} needs approval; ${advice}`,
  );
}

function failureOf(cause: unknown): ScriptOutcome {
  const error =
    cause instanceof PeerwardError
      ? cause
      : new PeerwardError('ERR_CRASHED', 'the script could not be run', { cause });
  return { error, logs: error.logs, receipt: error.receipt };
}

export class ScriptRunner {
  readonly description: string;
  readonly #host: Host;
  readonly #limits: ScriptLimits;
  readonly #runOptions: Pick<
    RunOptions,
    'modules' | 'limits' | 'isolation' | 'locale' | 'timeZone' | 'record'
  >;
  readonly #toolSettings: ToolSettings;
  readonly #durable: DurableScripts | undefined;

  constructor(host: Host, settings: RunnerSettings) {
    const access = HostCore.accessTo(host);
    if (!access)
      throw new PeerwardError(
        'ERR_OPTIONS',
        'codeTool: the first argument must be a host, from createHost()',
      );
    const { modules = [], isolation, locale, timeZone, record, approve, store } = settings;
    const tools = listTools(settings.tools);
    checkCanApprove(tools, settings);
    const secrets = tools.flatMap((tool) => (tool.kind === 'grant' && tool.grant.traits?.secretValues) || []);
    this.#host = host;
    this.#limits = scriptLimitsOf(access.limits, settings.limits);
    this.#runOptions = {
      modules: [...modules],
      limits: this.#limits.call,
      isolation,
      locale,
      timeZone,
      record,
    };
    this.#toolSettings = {
      tools,
      catalog: new Catalog(tools),
      concurrency: this.#limits.toolConcurrency,
      redactor: access.state.redactor.with({ secrets }),
      approve,
      canSuspend: store !== undefined,
    };
    this.#durable = store === undefined ? undefined : new DurableScripts(access, { ...settings, store });
    this.description = describeCodeTool(tools, this.#limits, this.#runOptions);
  }

  /** Never rejects. */
  async run(args: unknown, options: ScriptOptions): Promise<ScriptRun> {
    const { calls, stretch } = this.#begin(options);
    let script: string | undefined;
    try {
      const checked = checkScriptArguments(args);
      script = checked.script;
      const prepared = await prepareScript(script, this.#runOptions.modules ?? []);
      const common = { ...this.#runOptions, input: inputFrom(checked.input), tags: options.tags };
      const { grants, signal, onLog } = stretch;
      const outcome = await (this.#durable?.start(prepared, common, stretch) ??
        this.#host.run(prepared, { ...common, grants, signal, onLog }));
      return this.#conclude(outcome, calls, script);
    } catch (error) {
      return this.#conclude(failureOf(error), calls, script);
    }
  }

  async answer(id: string, useId: string, answer: ToolAnswer, options: ScriptOptions): Promise<ScriptRun> {
    const { calls, stretch } = this.#begin(options);
    const outcome = await (this.#durable as DurableScripts).answer(id, useId, answer, stretch);
    return this.#conclude(outcome, calls, undefined);
  }

  #begin({ onEvent, ...options }: ScriptOptions): { calls: ToolCalls; stretch: Stretch } {
    const { toolCallId, abortSignal } = options;
    const emit =
      onEvent &&
      ((event: CodeEvent) => callHook('onEvent', onEvent, { ...event, ...(toolCallId && { toolCallId }) }));
    const calls = new ToolCalls(this.#toolSettings, options, emit);
    const stretch = {
      grants: calls.grants(),
      signal: abortSignal,
      onLog: emit && ((entry: LogEntry) => emit({ type: 'log', ...entry })),
      timeoutMs: this.#limits.call.timeoutMs,
      redactor: this.#toolSettings.redactor,
    };
    return { calls, stretch };
  }

  /** Where a store says that an outcome is unknown, this process may know better. */
  #conclude(
    outcome: ScriptOutcome & Partial<StoredOutcome>,
    live: ToolCalls,
    script: string | undefined,
  ): ScriptRun {
    const records: ToolCalls['records'] = new Map(outcome.calls);
    for (const [useId, record] of live.records) {
      if ((records.get(useId)?.status ?? 'unknown') === 'unknown') records.set(useId, record);
    }
    const calls = [...records.values()].filter(
      (record): record is ToolCallRecord => record.status !== undefined,
    );
    const { receipt, error } = outcome;
    return { result: resultOf(outcome, calls, script, this.#limits.resultBytes), receipt, error };
  }
}
