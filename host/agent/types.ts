/**
 * The public types of `peerward/agent`.
 * @module
 */
import type { Limits } from '../../shared/limits.js';
import type { ErrorCode, Isolation, LogEntry } from '../../shared/receipt.js';
import type { JobsOptions } from '../jobs/types.js';

type AnyFunction = (...inputs: never[]) => unknown;

/** A tool as the AI SDK defines one. */
export interface ToolDefinition {
  description?: string | AnyFunction | undefined;
  /** A JSON Schema, a Standard Schema such as zod's, or what the AI SDK's `jsonSchema()` returns. */
  inputSchema?: unknown;
  /** Tells the model the type of the result. The result is not checked against it. */
  outputSchema?: unknown;
  needsApproval?: boolean | AnyFunction | undefined;
  execute?: AnyFunction | undefined;
}

/** Tools by name, in groups if you like. A plain function gets the arguments that the script wrote. */
export interface Tools {
  readonly [name: string]: AnyFunction | ToolDefinition | Tools | undefined;
}

export interface CodeLimits extends Limits {
  /** The most tool calls of one script that run at once. The others wait. Default 16. */
  toolConcurrency?: number | undefined;
  /** A longer result or error message is cut. In bytes, default 32 KiB. */
  resultBytes?: number | undefined;
  /** If the tools' declarations are longer, the description lists only their names. In bytes, default 32 KiB. */
  descriptionBytes?: number | undefined;
}

/** A tool call that needs approval. */
export interface ApprovalRequest {
  /** The tool's name, after its groups: `mail.send`. */
  tool: string;
  /** What the tool will get, after its schema has been applied. */
  input: unknown;
  /** Names this tool call, and no other of any script. */
  useId: string;
  /** Fires if the script ends before you answer. */
  signal: AbortSignal;
}

/**
 * `completed`: the tool returned. `failed`: it threw. `unknown`: it started, and may or may not have had its effect.
 * `refused`: it did not run, because its input was invalid or it was not approved. `pending`: it waits for approval.
 */
export type ToolCallStatus = 'completed' | 'failed' | 'unknown' | 'refused' | 'pending';

export type ToolCall = {
  tool: string;
  status: ToolCallStatus;
  /** Redacted. A long one is the start of its JSON text. */
  input?: unknown;
  error?: { message: string; status?: string | number };
  /** Present when the list was too long: this entry stands for so many calls. */
  count?: number;
};

export type PendingToolCall = {
  useId: string;
  tool: string;
  input: unknown;
  /** `asked`: it needs approval. `unknown`: a crash cut it off, so it may have had its effect already. */
  reason: 'asked' | 'unknown';
};

export type CodeError = {
  code: ErrorCode;
  message: string;
  /** The line of the script, counted from 1. */
  line?: number;
  /** The text of that line. */
  source?: string;
  /** The `status` of a tool's error, such as 404. */
  status?: string | number;
  /** The other fields of the error that was thrown. */
  data?: unknown;
};

/** What became of a script, as plain JSON for the model. */
export type CodeResult = {
  status: 'succeeded' | 'failed' | 'suspended';
  value?: unknown;
  error?: CodeError;
  logs: LogEntry[];
  toolCalls: ToolCall[];
  /** For a suspended script: what `answer` takes. */
  id?: string;
  pending?: PendingToolCall[];
};

/** `toolCallId` is the one that `execute` was given, if any. */
export type CodeEvent = { toolCallId?: string } & (
  | ({ type: 'log' } & LogEntry)
  | { type: 'tool-start'; tool: string; useId: string; input: unknown }
  | ({ type: 'tool-end'; tool: string; useId: string } & Pick<ToolCall, 'status' | 'error'>)
);

export interface CodeToolOptions {
  tools?: Tools | undefined;
  /** The installed packages that a script may import. */
  modules?: readonly string[] | undefined;
  /** By default a script has five minutes in all, and five seconds of processor time. */
  limits?: CodeLimits | undefined;
  isolation?: Isolation | undefined;
  /**
   * Asked before each call of a tool that needs approval. Only `true` lets the tool run. With a `store`, `undefined`
   * suspends the script, to be answered later.
   */
  approve?:
    ((request: ApprovalRequest) => boolean | undefined | PromiseLike<boolean | undefined>) | undefined;
  /** A folder, or `postgresStore(pool)`, where a script waits for approval as a durable job. */
  store?: JobsOptions['store'] | undefined;
  /** 32 bytes that encrypt what the `store` holds. */
  key?: Uint8Array | undefined;
  /** Told of each log entry and tool call as it happens. It is not awaited, and a throw becomes a process warning. */
  onEvent?: ((event: CodeEvent) => unknown) | undefined;
}

/** What a model passes to the tool. */
export interface ScriptArguments {
  script: string;
  input?: unknown;
}

/** The AI SDK's options for a tool. Each of your tools is given them too. */
export interface ExecuteOptions {
  abortSignal?: AbortSignal | undefined;
  toolCallId?: string | undefined;
}

/** A JSON Schema that is also a Standard Schema, so that both a provider's SDK and the AI SDK accept it. */
export type ScriptSchema = {
  type: 'object';
  properties: Record<string, object>;
  required: string[];
  additionalProperties: false;
  readonly '~standard': {
    readonly version: 1;
    readonly vendor: string;
    readonly types?: { input: ScriptArguments; output: ScriptArguments } | undefined;
    readonly validate: (value: unknown) => { value: ScriptArguments } | { issues: { message: string }[] };
    readonly jsonSchema: Record<'input' | 'output', () => Record<string, unknown>>;
  };
};

export interface CodeTool {
  /** Tells the model how to write a script, and declares the tools in TypeScript. */
  readonly description: string;
  readonly inputSchema: ScriptSchema;
  /** Runs a script. It never rejects: a failure is a result with `status: 'failed'`. */
  readonly execute: (call: ScriptArguments, options?: ExecuteOptions) => Promise<CodeResult>;
}

export interface ToolAnswer {
  approved: boolean;
  /** For a refusal: why, in words that the script and the model will see. */
  reason?: string | undefined;
}

export interface DurableCodeTool extends CodeTool {
  /** Runs or refuses a pending tool call, and resolves when the script next suspends or ends. */
  readonly answer: (
    id: string,
    useId: string,
    answer: ToolAnswer,
    options?: ExecuteOptions,
  ) => Promise<CodeResult>;
}
