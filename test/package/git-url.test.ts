import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { needs } from '../support/requirements.js';
import {
  copyFromCheckout,
  expectWorkingInstall,
  hasRegistry,
  install,
  INSTALL_MS,
  manifest,
  run,
} from './support.js';

test('an install from a git URL builds itself, and works', { timeout: 2 * INSTALL_MS }, async (context) => {
  const listing = spawnSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  needs(context, listing.status === 0, 'git, or a git checkout');
  needs(context, hasRegistry(), 'the npm registry');
  const scratch = mkdtempSync(join(tmpdir(), 'peerward-git-'));
  onTestFinished(() => rmSync(scratch, { recursive: true, force: true }));

  // A new repository, so that changes not yet committed are tested too.
  const repository = join(scratch, 'repository');
  copyFromCheckout(listing.stdout.toString().split('\0'), repository);
  expect(existsSync(join(repository, 'dist'))).toBe(false);
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  await run(repository, 'git', ['init']);
  await run(repository, 'git', ['add', '.']);
  await run(repository, 'git', [...author, 'commit', '--no-gpg-sign', '--message', 'Snapshot']);

  const project = join(scratch, 'project');
  await install(`git+${pathToFileURL(repository)}`, project);
  expect(existsSync(join(project, 'node_modules/peerward', manifest.types))).toBe(true);
  await expectWorkingInstall(project);
});
