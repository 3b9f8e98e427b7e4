/**
 * `peerward keygen`: writes a fresh key to a file. The key itself is never printed.
 * @module
 */
import type { Command } from 'commander';
import type { Rule } from '../../../shared/options.js';
import { examples, textParser } from '../flags.js';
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
    .description('create a key file for a gateway client, a NATS cluster, a job store or a ledger')
    .requiredOption(
      '-o, --output <file>',
      'the file to create; an existing file is never overwritten',
      textParser(aFile),
    )
    .option('--signing', "create a ledger's Ed25519 signing key, with the public key in <file>.pub")
    .option('--json', "print the file's path as JSON")
    .addHelpText('after', examples('peerward keygen -o shop.key', 'peerward keygen --signing -o ledger.key'))
    .action(keygen);
}
