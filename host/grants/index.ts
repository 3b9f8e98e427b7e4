/**
 * The `peerward/grants` entry: grants for the network, files and commands, each confined.
 * @module
 */
import { traitsOf, type Reach } from '../core/seams/grant-traits.js';

export { applyPatch } from './workspace/apply-patch.js';
export { workspaceGrant } from './workspace/grant.js';
export type { WorkspaceGrantOptions, WorkspaceLimits } from './workspace/options.js';
export type {
  ListEntry,
  ListRequest,
  PatchRequest,
  PatchResult,
  TouchedFile,
  WorkspaceGrant,
} from './workspace/types.js';
export type { Reach };
export { grantContext, methods } from './methods.js';
export { processGrant, type CommandResult, type ProcessGrant } from './command/grant.js';
export type { CommandAllowance, ProcessGrantOptions } from './command/options.js';
export type { CommandRequest } from './command/request.js';
export { fetchGrant, type FetchGrant } from './fetch/grant.js';
export type { FetchAllowance, FetchGrantOptions, FetchHeader } from './fetch/options.js';

/**
 * Returns the hosts, folders, commands and secret names that a built-in grant can reach, or `undefined` for any
 * other grant.
 *
 * ```js
 * reachOf(fetchGrant({ allow: ['api.example.com'] })).hosts; // ['https://api.example.com']
 * ```
 */
export function reachOf(grant: object): Reach | undefined {
  return structuredClone(traitsOf(grant)?.reach);
}
