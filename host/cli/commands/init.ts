/**
 * `peerward init`: writes a small working project, and says how to try it.
 * @module
 */
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { print, printNote } from '../output.js';

const ORDER = JSON.stringify({ cents: 1250, currency: 'EUR' });

const NEXT_STEPS = [
  `peerward run pricing quote --input '${ORDER}'`,
  'peerward check    # after: npm install --save-dev peerward typescript@6',
  'peerward serve',
  `peerward call pricing.quote --input '${ORDER}'    # in a second terminal`,
  'peerward mcp    # as the command of an MCP client',
];

async function init(folder: string, { json }: { json?: boolean }): Promise<void> {
  const { createProject } = await import('../../config/new-project.js');
  const files = await createProject(folder);
  if (json) return print(JSON.stringify({ files }));
  files.forEach(print);
  printNote(resolve(folder) === process.cwd() ? '\nNext:' : `\nNext, in ${folder}:`);
  for (const step of NEXT_STEPS) printNote(`  ${step}`);
}

export function defineInit(program: Command): void {
  program
    .command('init')
    .description('create a small example project with a config, a peer, its grants and a client key')
    .argument('[folder]', 'where to create it; existing files are never overwritten', '.')
    .option('--json', 'print the paths of the files as JSON')
    .action(init);
}
