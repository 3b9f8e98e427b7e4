/**
 * `performance`, which reads the run's clock.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';

export const install: Install = ({ callWorker }) => ({
  performance: { now: () => callWorker('performance.now') },
});
