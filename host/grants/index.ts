/**
 * The `peerward/grants` entry: grants for the network, files and commands, each confined.
 * @module
 */
export { reachOf } from './reach.js';
export type { Reach } from '../core/grant-traits.js';
