/**
 * What the guest code of a lazy module is given, and what it gives back. A lazy module is a group of globals and
 * Node modules that stays out of the sandbox until a peer uses one. `peer/runtime/lazy-modules/` lists them.
 * @module
 */
import type { GuestContext } from '../guest-context.js';

/** By name: a module's globals, its Node modules as `node:<name>`, and whatever it shares with other lazy modules. */
export type Provided = Record<string, unknown>;

export type EngineText = Pick<typeof globalThis, 'TextEncoder' | 'TextDecoder' | 'atob' | 'btoa'>;

/**
 * A module may be installed in an image that many peers share. So `install` itself must not read the clock, draw
 * random bytes, or call a bridged function that looks at the run.
 */
export interface ModuleScope {
  /** Installs another lazy module. What it gives is the same whatever the peer has done to its globals. */
  load: (moduleName: string) => Provided;
  /** Calls the bridged function `<module>.<function>`, and throws a copy of what it throws. */
  callWorker: (name: string, ...inputs: unknown[]) => unknown;
  /** Has the host do slow work, which `host/core/slow-tasks/` defines. The answer goes into the call's log. */
  runSlowTask: (name: string, input: unknown) => Promise<unknown>;
  /** The run whose code is in progress. Gives nothing for code that outlived its run. */
  currentRun: () => GuestContext | undefined;
  /** Its timers never keep a call alive. */
  setTimeout: (callback: () => void, delayMs: number) => unknown;
  /** QuickJS's own conversions, which are several times quicker than a bridged function. V8 has none. */
  engineText: EngineText | undefined;
  useFetchGrant: (request: object, signal: AbortSignal | undefined) => Promise<unknown>;
}

/** The guest code of each lazy module exports one as `install`. */
export type Install = (scope: ModuleScope) => Provided;

/** Evaluating a lazy module gives this: its code, wrapped as a CommonJS module. */
export type ModuleBody = (
  module: { exports?: { install: Install } },
  globalThis: object,
  require: (specifier: string) => unknown,
) => void;

/** Which lazy module provides each global, and each Node module as `node:<name>`. */
export interface ModuleIndex {
  globals: Record<string, string>;
  nodeModules: Record<string, string>;
}
