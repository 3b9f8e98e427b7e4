/**
 * `peerward graph scan`.
 * @module
 */
import type { Command } from 'commander';
import { count } from '../../support/count.js';
import { showDiagnostic } from '../../graph/model/types.js';
import { collect } from '../flags.js';
import { print } from '../output.js';
import { graphCommand, warnOfEach, type GraphFlags } from './flags.js';
import { checkReplaceable } from './check-replaceable.js';

interface ScanFlags extends GraphFlags {
  output: string;
  config?: string;
  ledger?: string;
  key?: string;
  facts?: string[];
}

async function scan(
  dir: string,
  { output, config, ledger, key, facts, limit: limits, json }: ScanFlags,
): Promise<void> {
  const { scanGraph, writeSnapshot } = await import('../../graph/index.js');
  await checkReplaceable(output, 'json');
  const snapshot = await scanGraph(dir, { config, ledger, ledgerKey: key, facts, limits });
  await writeSnapshot(output, snapshot, { limits });
  const { hash, complete, diagnostics } = snapshot;
  const [nodes, edges] = [snapshot.nodes.length, snapshot.edges.length];
  if (json) return print(JSON.stringify({ file: output, hash, complete, nodes, edges, diagnostics }));
  warnOfEach(diagnostics.map(showDiagnostic));
  print(`${output}: ${count(nodes, 'node')}, ${count(edges, 'edge')}${complete ? '' : ', incomplete'}`);
}

export function defineScan(graph: Command): void {
  graphCommand(graph, 'scan', "build a project's capability graph and save it as a snapshot")
    .argument('[dir]', 'the folder to scan', '.')
    .requiredOption('-o, --output <snapshot>', 'the snapshot file to write')
    .option(
      '--config <file>',
      'the config file (default: the one at the top of the folder, or the only one below)',
    )
    .option('--ledger <dir>', 'add the calls recorded in this ledger')
    .option('--key <file>', "the ledger's public key")
    .option('--facts <file>', 'add nodes and edges from an NDJSON file; may be repeated', collect)
    .action(scan);
}
