import { spawnSync } from 'node:child_process';
import type { TestContext } from 'vitest';

/** Skips a test that needs something a user may lack, and fails it in CI, which must have everything. */
export function needs(context: TestContext, present: boolean, what: string) {
  if (present) return;
  if (process.env.CI === 'true') throw new Error(`${what} is missing`);
  console.warn(`Skipped "${context.task.name}": ${what} is missing`);
  context.skip();
}

/** Being installed is not enough: Ubuntu's AppArmor rules, for one, keep it from starting a sandbox. */
export function bubblewrapWorks(...options: string[]) {
  return spawnSync('bwrap', ['--unshare-all', '--ro-bind', '/', '/', ...options, 'true']).status === 0;
}
