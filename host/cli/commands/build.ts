/**
 * `peerward build`: writes a peer's bundle to a file, and prints its digest.
 * @module
 */
import type { Command } from 'commander';
import { buildPeer } from '../../index.js';
import { replaceFile } from '../../support/files/write-file.js';
import { examples, moduleFlag, PEER_HELP, rootFlag, type SourceFlags } from '../flags.js';
import { print, printExactly, printNote, warn } from '../output.js';
import { checkNotSource } from '../check-not-source.js';

interface BuildFlags extends SourceFlags {
  output: string;
  json?: boolean;
}

const STANDARD_OUTPUT = '-';

async function build(peer: string, { output, root, module: modules, json }: BuildFlags): Promise<void> {
  const { bundle, digest, warnings } = await buildPeer(peer, { root, modules });
  for (const warning of warnings) warn(warning);
  if (output !== STANDARD_OUTPUT) {
    await checkNotSource(output, peer, root);
    await replaceFile(output, bundle);
    print(json ? JSON.stringify({ digest, warnings }) : digest);
  } else if (json) {
    print(JSON.stringify({ bundle, digest, warnings }));
  } else {
    printExactly(bundle);
    printNote(digest);
  }
}

export function defineBuild(program: Command): void {
  program
    .command('build')
    .description('bundle a peer and its imports into one file, and print its digest')
    .argument('<peer>', PEER_HELP)
    .requiredOption('-o, --output <file>', 'the file to write, or - for standard output')
    .option('--json', 'print the digest and the warnings as JSON')
    .addOption(rootFlag())
    .addOption(moduleFlag())
    .addHelpText('after', examples('peerward build pricing.ts -o pricing.peer'))
    .action(build);
}
