/**
 * What a model's script is rewritten to call. `host/agent/script/` writes the calls, and
 * `peer/guest/globals/script/` answers them. Stored jobs hold such calls, so a member must keep its meaning.
 * @module
 */

/** A parameter's name, or the keys that it takes out of an object. */
export type ParameterShape = string | string[];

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
  declare(names: string[]): void;
  /** Reads the script's own variable, or the given one of that name while the script's has no value. */
  ownOrGiven(read: () => unknown, name: 'input' | 'tools' | 'host', isVar: boolean): unknown;

  /** Each wraps a promise's handler, so that the outcome stands if the handler gives nothing in its place. */
  keepValue(handler: unknown): unknown;
  keepFailure(handler: unknown): unknown;

  /** Throws if a condition is a promise. */
  tested(value: unknown): unknown;
  /** Wraps the callback of an array method that cannot wait for it. */
  refusePromises(callback: unknown, method: string): unknown;
  /** Wraps the callback of `forEach`, whose calls the next `runQueued` then makes one after another. */
  queue(callback: Callback): Callback;
  runQueued(result: unknown): Promise<unknown>;
}
