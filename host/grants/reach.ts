import { traitsOf, type Reach } from '../core/seams/grant-traits.js';

/** What a built-in grant can reach. Any other grant is opaque, and gives `undefined`. */
export function reachOf(grant: object): Reach | undefined {
  return structuredClone(traitsOf(grant)?.reach);
}
