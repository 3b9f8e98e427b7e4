/**
 * `peerward/registry`: components named by their content, whose proofs and tests are repeated at each use.
 * @module
 */
export { openRegistry } from './registry.js';
export type {
  DiscoverFilter,
  Discovery,
  Entry,
  Operation,
  Publication,
  PublishRequest,
  Registry,
} from './types.js';
