/**
 * What a model's script is rewritten to call. `host/agent/script/` writes the calls, and
 * `peer/guest/globals/script/` answers them. Stored jobs hold such calls, so a member must keep its meaning.
 * @module
 */

/** The variable through which a prepared script reaches its `ScriptHelpers`. */
export const HELPERS = '__script';

export interface ParameterShape {
  name?: string;
  /** What it takes out of an object. */
  keys?: string[];
  hasDefault?: true;
}

export type Callback = (...inputs: unknown[]) => unknown;

export interface ScriptHelpers {
  tools: object;
  /** The value of the script's last expression. */
  value: unknown;
  module: { exports: unknown };
  exports: unknown;
  /** Runs the script's statements, and gives their result in a form that can leave the sandbox. */
  run(body: () => Promise<unknown>): Promise<unknown>;
  /** Calls `entry` with what its parameters ask for. Anything but a function is its own result. */
  call(entry: unknown, parameters: ParameterShape[], owner?: unknown): unknown;
  argumentsFor(parameters: ParameterShape[]): unknown[];

  require(specifier: string): unknown;
  namespaceOf(specifier: string): object;
  import(specifier: string): Promise<object>;

  /** Makes each name a global variable, unless it is one. */
  declare(global: object, names: string[]): void;
  /** Reads the script's own variable, or the given one of that name while the script's has no value. */
  ownOrGiven(read: () => unknown, name: 'input' | 'tools' | 'host', isVar: boolean): unknown;

  /** Each wraps a promise's handler, so that the outcome stands if the handler gives nothing in its place. */
  keepValue(handler: unknown): unknown;
  keepFailure(handler: unknown): unknown;

  /** Throws if `value` is a promise. `use` completes the sentence "The script …". */
  notPromise(value: unknown, use: string): unknown;
  /** Wraps the callback of an array method that cannot wait for it. */
  refusePromises(callback: unknown, method: string): unknown;
  /** Wraps the callback of `forEach`, whose calls the next `runQueued` then makes one after another. */
  queue(callback: Callback): Callback;
  runQueued(result: unknown): Promise<unknown>;
}
