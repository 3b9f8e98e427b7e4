/**
 * `peerward keygen`: writes a fresh key to a file. The key itself is never printed.
 * @module
 */
import type { Command } from 'commander';
import type { Rule } from '../../../shared/options.js';
import { textBy } from '../flags.js';
import { print } from '../output.js';

const aFile: Rule = {
  accepts: (path) => path !== '-' && path !== '',
  expected: "a file's path, since a key is never printed",
};

async function keygen({ output, json }: { output: string; json?: boolean }): Promise<void> {
  const { createKeyFile } = await import('../../key-file.js');
  await createKeyFile(output);
  print(json ? JSON.stringify({ file: output }) : output);
}

export function defineKeygen(program: Command): void {
  program
    .command('keygen')
    .description('write a fresh key, as 64 hex digits, to a file that only you can read')
    .requiredOption('-o, --output <file>', 'where to write it; no file is replaced', textBy(aFile))
    .option('--json', "print the file's path as JSON")
    .action(keygen);
}
