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
  /** Tells the model what the tool does. */
  description?: string | AnyFunction | undefined;
  /** A JSON Schema, a Standard Schema such as zod's, or what the AI SDK's `jsonSchema()` returns. */
  inputSchema?: unknown;
  /** Tells the model the type of the result. The result is not checked against it. */
  outputSchema?: unknown;
  /** `true`, or a function of the input that returns whether this call needs approval. */
  needsApproval?: boolean | AnyFunction | undefined;
  /** Runs the tool. It receives the validated input, and the AI SDK's options. */
  execute?: AnyFunction | undefined;
}

/** Tools by name. A nested object is a group. A plain function receives the script's arguments without validation. */
export interface Tools {
  readonly [name: string]: AnyFunction | ToolDefinition | Tools | undefined;
}

/** The limits of any call, and three that only a code tool has. */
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
  /** A unique id for this tool call. */
  useId: string;
  /** Fires if the script ends before you answer. */
  signal: AbortSignal;
}

/**
 * `completed`: the tool returned. `failed`: it threw. `unknown`: it started, and may or may not have had its effect.
 * `refused`: it did not run, because its input was invalid or it was not approved. `pending`: it waits for approval.
 */
export type ToolCallStatus = 'completed' | 'failed' | 'unknown' | 'refused' | 'pending';

/** One tool call that a script made. */
export type ToolCall = {
  /** The tool's name, with its groups, such as `mail.send`. */
  tool: string;
  /** What happened to the call. */
  status: ToolCallStatus;
  /** The redacted input. A long input is replaced with the start of its JSON text. */
  input?: unknown;
  /** Why the call failed or was refused. */
  error?: { message: string; status?: string | number };
  /** If the list was too long, the number of calls that this entry replaces. */
  count?: number;
};

/** A tool call that is waiting for `answer`. */
export type PendingToolCall = {
  /** The id of this call. Pass it to `answer`. */
  useId: string;
  /** The tool's name, with its groups. */
  tool: string;
  /** The whole input, not redacted, to show to the person who approves. */
  input: unknown;
  /**
   * `asked` means that it needs approval. `unknown` means that a crash interrupted it, and it may have had its
   * effect.
   */
  reason: 'asked' | 'unknown';
};

/** Why a script failed. */
export type CodeError = {
  /** The kind of failure, such as `ERR_THROWN` or `ERR_TIMEOUT`. */
  code: ErrorCode;
  /** The redacted message. */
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

/** The outcome of a script, as plain JSON for the model. */
export type CodeResult = {
  /** `suspended` means that the script is waiting for approval in the `store`. */
  status: 'succeeded' | 'failed' | 'suspended';
  /** What the script returned. It is truncated at `limits.resultBytes`. */
  value?: unknown;
  /** Why the script failed. */
  error?: CodeError;
  /** The script's console output. */
  logs: LogEntry[];
  /** Each tool call in order, so that the model does not repeat one. */
  toolCalls: ToolCall[];
  /** The id of a suspended script. Pass it to `answer`. */
  id?: string;
  /** The calls that a suspended script is waiting for. */
  pending?: PendingToolCall[];
};

/** A log entry, or the start or end of a tool call. `toolCallId` is the one that was passed to `execute`. */
export type CodeEvent = { toolCallId?: string } & (
  | ({ type: 'log' } & LogEntry)
  | { type: 'tool-start'; tool: string; useId: string; input: unknown }
  | ({ type: 'tool-end'; tool: string; useId: string } & Pick<ToolCall, 'status' | 'error'>)
);

/** The options of `codeTool`. */
export interface CodeToolOptions {
  /** The tools that a script may call, by name. */
  tools?: Tools | undefined;
  /** The installed packages that a script may import. */
  modules?: readonly string[] | undefined;
  /** By default a script has five minutes in all, and five seconds of processor time. */
  limits?: CodeLimits | undefined;
  /** Where scripts run: `'thread'`, the default, or `'process'`. */
  isolation?: Isolation | undefined;
  /**
   * Asked before each call of a tool that needs approval. Only `true` lets the tool run. With a `store`, `undefined`
   * suspends the script, to be answered later.
   */
  approve?:
    ((request: ApprovalRequest) => boolean | undefined | PromiseLike<boolean | undefined>) | undefined;
  /** A folder, or `postgresStore(pool)`, where a script waits for approval as a durable job. */
  store?: JobsOptions['store'] | undefined;
  /** A 32-byte key that encrypts the `store`. */
  key?: Uint8Array | undefined;
  /** Called for each log entry and tool call. It is not awaited. If it throws, peerward emits a process warning. */
  onEvent?: ((event: CodeEvent) => unknown) | undefined;
}

/** What a model passes to the tool. */
export interface ScriptArguments {
  /** JavaScript or TypeScript. */
  script: string;
  /** A JSON value, which the script sees as `input`. */
  input?: unknown;
}

/** The AI SDK's options for a tool call. They are passed on to each of your tools. */
export interface ExecuteOptions {
  /** Stops the script. */
  abortSignal?: AbortSignal | undefined;
  /** Copied to each event, so that you can tell scripts apart. */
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

/** A tool that runs scripts. Pass it to the AI SDK, or pass its three members to another SDK. */
export interface CodeTool {
  /** Tells the model how to write a script, and declares the tools in TypeScript. */
  readonly description: string;
  /** The JSON Schema of the arguments of `execute`. */
  readonly inputSchema: ScriptSchema;
  /** Runs a script. It never rejects: a failure is a result with `status: 'failed'`. */
  readonly execute: (call: ScriptArguments, options?: ExecuteOptions) => Promise<CodeResult>;
}

/** A decision on a pending tool call. */
export interface ToolAnswer {
  /** `true` runs the tool. `false` makes the call throw in the script. */
  approved: boolean;
  /** Why the call was refused. The script and the model see this text. */
  reason?: string | undefined;
}

/** A code tool that has a `store`. */
export interface DurableCodeTool extends CodeTool {
  /** Runs or refuses a pending tool call, and resolves when the script next suspends or ends. */
  readonly answer: (
    id: string,
    useId: string,
    answer: ToolAnswer,
    options?: ExecuteOptions,
  ) => Promise<CodeResult>;
}
