// Plays the steps of README.md in a temporary folder: start the application, kill it, approve, and start it again.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const app = fileURLToPath(new URL('app.js', import.meta.url));
const cli = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));
const cwd = await mkdtemp(join(tmpdir(), 'refund-'));

function node(...args) {
  return execFileSync(process.execPath, args, { cwd, encoding: 'utf8' }).trimEnd();
}

function jobsCommand(...args) {
  return node(cli, 'jobs', ...args, '--store', 'jobs');
}

try {
  console.log('$ node app.js');
  const first = spawn(process.execPath, [app], { cwd, stdio: ['ignore', 'pipe', 'inherit'] });
  const ended = once(first, 'exit');
  for await (const line of createInterface(first.stdout)) {
    console.log(line);
    if (line === 'Waiting for approval.') first.kill('SIGKILL');
  }
  const [code, signal] = await ended;
  console.log(`The process ended with ${signal ?? code}.`);

  console.log('\n$ peerward jobs show refund-1234');
  console.log(jobsCommand('show', 'refund-1234'));

  const [{ useId }] = JSON.parse(jobsCommand('show', 'refund-1234', '--json')).pending;
  console.log(`\n$ peerward jobs answer refund-1234 ${useId} --value true`);
  console.log(jobsCommand('answer', 'refund-1234', useId, '--value', 'true'));

  console.log('\n$ node app.js');
  console.log(node(app));
} finally {
  await rm(cwd, { recursive: true });
}
