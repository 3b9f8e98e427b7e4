/**
 * `peerward keygen`: writes a fresh key to a file. The key itself is never printed.
 * @module
 */
import type { Command } from 'commander';
import type { Rule } from '../../../shared/options.js';
import { textParser } from '../flags.js';
import { print } from '../output.js';

const aFile: Rule = {
  accepts: (path) => path !== '-' && path !== '',
  expected: "a file's path, since a key is never printed",
};

interface KeygenFlags {
  output: string;
  signing?: boolean;
  json?: boolean;
}

async function keygen({ output, signing, json }: KeygenFlags): Promise<void> {
  const { createKeyFile } = await import('../../support/files/key-file.js');
  const { createSigningKeyFiles } = await import('../../receipts/keys.js');
  await (signing ? createSigningKeyFiles : createKeyFile)(output);
  const files = signing ? { file: output, publicFile: `${output}.pub` } : { file: output };
  print(json ? JSON.stringify(files) : Object.values(files).join('\n'));
}

export function defineKeygen(program: Command): void {
  program
    .command('keygen')
    .description('write a fresh key, as 64 hex digits, to a file that only you can read')
    .requiredOption('-o, --output <file>', 'where to write it; no file is replaced', textParser(aFile))
    .option('--signing', "write a ledger's Ed25519 key as PEM instead, and its public half to <file>.pub")
    .option('--json', "print the file's path as JSON")
    .action(keygen);
}
