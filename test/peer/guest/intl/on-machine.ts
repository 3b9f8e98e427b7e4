import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const SCRIPT = fileURLToPath(new URL('machine.js', import.meta.url));

/** Runs `machine.js` in a Node whose own locale and time zone are the given ones. */
export async function onMachine(job, { locale = 'en-US', timeZone = 'UTC' } = {}) {
  const name = `${locale.replace('-', '_')}.UTF-8`;
  const env = { ...process.env, LANG: name, LC_ALL: name, TZ: timeZone };
  const running = promisify(execFile)(process.execPath, [SCRIPT], { env, maxBuffer: Infinity });
  running.child.stdin.end(JSON.stringify(job));
  return JSON.parse((await running).stdout);
}
