/**
 * Builds the soak into `bench/dist`. It needs none of the rivals.
 * @module
 */
import { bundleForNode } from '../bundle.js';

await bundleForNode(['soak/soak.ts', 'soak/soak-part.ts', 'soak/pauser.ts', 'soak/jobs/jobs-soak.ts']);
