import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { peerFile } from '../../support/hosts.js';

/** What plain Node answers to `[operation, input]` pairs. The test runner has its own zone and its own stacks. */
export function answersOfNode(name: string, calls: unknown[][], timeZone = 'UTC') {
  const script = fileURLToPath(peerFile('language/print-answers.js'));
  const options = {
    input: JSON.stringify(calls),
    env: { TZ: timeZone, LC_ALL: 'en_US' },
    maxBuffer: 2 ** 24,
  };
  return JSON.parse(execFileSync(process.execPath, [script, name], options).toString());
}
