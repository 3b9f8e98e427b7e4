/**
 * `peerward/graph`: what every peer can reach, and questions on that.
 * @module
 */
export type { GraphLimits } from './model/limits.js';
export type { Diagnostic, EdgeState, GraphEdge, GraphNode, Snapshot } from './model/types.js';
export { readPolicy } from './policy/read-policy.js';
export type { CheckResult, Finding, Policy } from './policy/types.js';
export { checkGraph, diffGraphs, exportGraph, findPaths, unusedGrants } from './questions.js';
export type { CheckOptions, DiffOptions, ExportOptions, PathsOptions } from './questions.js';
export { scanGraph } from './scan/index.js';
export type { GraphDiff } from './search/diff.js';
export type { PathsAnswer } from './search/paths.js';
export { readSnapshot, writeSnapshot } from './snapshot-file.js';
