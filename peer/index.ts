/**
 * The `peerward/peer` entry, for those who write peers. In a sandbox the harness supplies the same function.
 * @module
 */
export { contract } from './guest/contract/contract.js';
