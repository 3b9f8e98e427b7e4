/**
 * How a lazy module is described. The build, both engines and the preloading of snapshots all work from this.
 * @module
 */
import type { NodeModuleName } from '../../../shared/node-modules.js';
import type { RunMonitor } from '../run-monitor.js';

/** All that the answer of a bridged function may depend on, besides its arguments. */
export type BridgedRun = Pick<RunMonitor, 'locale' | 'timeZone' | 'random' | 'dateNow' | 'performanceNow'>;

/**
 * Runs in the worker, outside the sandbox, on arguments that the peer chose. Nothing can interrupt it, so it must
 * check their types, and refuse whatever could take more than about 50 ms. It may keep a bounded cache, but no
 * state: the run may go on in another worker. Arguments and answers are JSON values or bytes, or `undefined`.
 */
export type BridgedFunction = (run: BridgedRun, ...inputs: unknown[]) => unknown;

export interface LazyModule {
  /** Its guest code, as a path under `peer/guest/globals/`. That file exports `install`. */
  source: string;
  globals?: string[];
  nodeModules?: NodeModuleName[];
  /** Besides those names, what in a bundle's text suggests that the module belongs in its snapshot. */
  usedBy?: RegExp;
  /** Guest code calls these as `<module>.<function>`. */
  bridged?: Record<string, BridgedFunction>;
}

export type LazyModules = Record<string, LazyModule>;
