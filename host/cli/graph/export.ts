/**
 * `peerward graph export` and `serve`.
 * @module
 */
import type { Command } from 'commander';
import { anInteger } from '../../../shared/options.js';
import type { ExportOptions } from '../../graph/index.js';
import { readLimits } from '../../graph/model/limits.js';
import { EXPORT_FORMATS, whyIncomplete } from '../../graph/model/types.js';
import { numberParser, wordParser } from '../flags.js';
import { print, printExactly } from '../output.js';
import { stopRequested } from '../stop-signal.js';
import { graphCommand, policyFlag, policyOf, SNAPSHOT_HELP, warnOfEach, type GraphFlags } from './flags.js';
import { checkReplaceable } from './check-replaceable.js';

interface ExportFlags extends GraphFlags, Pick<ExportOptions, 'format'> {
  policy?: string;
  output?: string;
}

async function exportAs(file: string, flags: ExportFlags): Promise<void> {
  const { exportGraph, readSnapshot } = await import('../../graph/index.js');
  const { replaceFile } = await import('../../support/files/write-file.js');
  const { format, output, limit: limits } = flags;
  const snapshot = await readSnapshot(file, { limits });
  const text = await exportGraph(snapshot, { format, policy: await policyOf(flags), limits });
  warnOfEach(whyIncomplete(snapshot));
  if (output === undefined) return printExactly(text);
  await checkReplaceable(output, format);
  await replaceFile(output, text);
  print(flags.json ? JSON.stringify({ file: output }) : output);
}

async function serve(file: string, flags: GraphFlags & { policy?: string; port?: number }): Promise<void> {
  const { checkGraph, readSnapshot } = await import('../../graph/index.js');
  const { serveReport } = await import('../../graph/report/serve.js');
  const { rulesOf } = await import('../../graph/policy/check.js');
  const { port = 0, limit: limits } = flags;
  const snapshot = await readSnapshot(file, { limits });
  const policy = await policyOf(flags);
  const check = checkGraph(snapshot, { policy, limits });
  const server = await serveReport(snapshot, check, {
    port,
    limits: readLimits(limits),
    rules: rulesOf(policy),
  });
  const stopped = stopRequested();
  print(flags.json ? JSON.stringify({ url: server.url }) : `listening on ${server.url}`);
  await stopped;
  await server.close();
}

export function defineExportAndServe(graph: Command): void {
  graphCommand(graph, 'export', 'convert a snapshot to a diagram, SARIF or an HTML report')
    .argument('<snapshot>', SNAPSHOT_HELP)
    .requiredOption('--format <format>', 'json, dot, mermaid, sarif or html', wordParser(EXPORT_FORMATS))
    .option('-o, --output <file>', 'where to write it (default: standard output)')
    .addOption(policyFlag())
    .action(exportAs);
  graphCommand(graph, 'serve', 'serve the HTML report and a JSON API on 127.0.0.1')
    .argument('<snapshot>', SNAPSHOT_HELP)
    .option('--port <port>', 'the port (default: a free one)', numberParser(anInteger(0, 65_535)))
    .addOption(policyFlag())
    .action(serve);
}
