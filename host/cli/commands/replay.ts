/**
 * `peerward replay`: runs recorded calls again, with the code that ran or with new code.
 * @module
 */
import { statSync } from 'node:fs';
import { Option, type Command } from 'commander';
import { PeerwardError } from '../../../shared/errors.js';
import type { Difference, ReplayResult } from '../../receipts/index.js';
import { indentRest } from '../describe-failure.js';
import { EXIT } from '../exit-codes.js';
import { moduleFlag, PEER_HELP, rootFlag, type SourceFlags } from '../flags.js';
import { readTextInput } from '../input.js';
import {
  addFilterFlags,
  addReaderFlags,
  filterOf,
  ledgerFolderOf,
  type FilterFlags,
  type ReaderFlags,
} from '../ledger-flags.js';
import { flush, print, printNote } from '../output.js';
import { ID_HELP, shortId } from '../receipts/list.js';

interface ReplayFlags extends ReaderFlags, FilterFlags, SourceFlags {
  with?: string;
  withScript?: string;
  all?: boolean;
  json?: boolean;
}

const VERDICTS: Record<ReplayResult['verdict'], string> = {
  same: 'same',
  different: 'different',
  unrecorded: 'not recorded',
  inexact: 'not exactly replayable',
};

function describeDifference({ in: place, index = 0, recorded, replayed }: Difference): string[] {
  const where = { grants: `grant call ${index + 1}`, logs: `log entry ${index + 1}`, output: 'the output' }[
    place
  ];
  const side = (label: string, text: string | null): string =>
    `    ${label}: ${indentRest(text ?? '(none)')}`;
  return [`  ${where} differs`, side('recorded', recorded), side('replayed', replayed)];
}

function describe({ id, name, operation, verdict, reason, differences, result }: ReplayResult): string {
  const detail = verdict === 'same' ? 'output, logs and grant calls' : reason;
  const lines = [`${shortId(id)} ${name}.${operation}: ${VERDICTS[verdict]}${detail ? ` (${detail})` : ''}`];
  if (verdict === 'same') lines.push(`  result: ${indentRest(result ?? '')}`);
  return [...lines, ...differences.flatMap(describeDifference)].join('\n');
}

async function* resultsOf(id: string | undefined, flags: ReplayFlags): AsyncGenerator<ReplayResult> {
  const { replay, replayAll } = await import('../../receipts/replay/replay.js');
  const script =
    flags.withScript === undefined ? undefined : { script: await readTextInput(flags.withScript) };
  const code = { with: script ?? flags.with, root: flags.root, modules: flags.module };
  if (id === undefined) {
    yield* replayAll({ ledger: await ledgerFolderOf(flags), ...code, ...filterOf(flags) });
    return;
  }
  const isFile = statSync(id, { throwIfNoEntry: false })?.isFile() === true || /[^\da-f\s-]/i.test(id);
  yield await replay(id, { ledger: isFile ? undefined : await ledgerFolderOf(flags), ...code });
}

function checkUsage(id: string | undefined, flags: ReplayFlags): void {
  if ((id === undefined) !== (flags.all === true)) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      "pass exactly one of a receipt's id, a recording's file, or --all",
    );
  }
  if (id !== undefined && Object.values(filterOf(flags)).some((value) => value !== undefined)) {
    throw new PeerwardError('ERR_OPTIONS', 'filters can be used only with --all');
  }
}

/** Says how many recordings were pruned, so that a regression test does not cover fewer calls unnoticed. */
async function reportPruned(replayed: number, flags: ReplayFlags): Promise<void> {
  const { readReceipts } = await import('../../receipts/query.js');
  let recorded = 0;
  for await (const { recordingDigest } of readReceipts(await ledgerFolderOf(flags), filterOf(flags))) {
    if (recordingDigest !== undefined) recorded++;
  }
  if (recorded <= replayed) return;
  printNote(`notice: ${recorded - replayed} recorded calls were left out, as their recordings are gone`);
  if (replayed === 0)
    throw new PeerwardError('ERR_OPTIONS', 'no recording is left to replay; record new calls');
}

async function replayCalls(id: string | undefined, flags: ReplayFlags): Promise<void> {
  checkUsage(id, flags);
  // Calls that a running host adds from here on are left out.
  if (flags.all) flags.until ??= new Date();
  const counts = new Map<string, number>();
  const notices = new Set<string>();
  let replayed = 0;
  for await (const result of resultsOf(id, flags)) {
    replayed += 1;
    const verdict = VERDICTS[result.verdict];
    counts.set(verdict, (counts.get(verdict) ?? 0) + 1);
    if (result.verdict !== 'same') process.exitCode = EXIT.failed;
    for (const notice of result.notices.filter((each) => !notices.has(each))) {
      notices.add(notice);
      printNote(`notice: ${notice}`);
    }
    if (flags.json) print(JSON.stringify(result));
    else if (!flags.all || result.verdict !== 'same') print(describe(result));
    await flush();
  }
  if (flags.all) await reportPruned(replayed, flags);
  if (replayed === 0) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      'no recorded call matches; check the filters, and that record is set',
    );
  }
  if (flags.all && !flags.json)
    print([...counts].map(([verdict, count]) => `${count} ${verdict}`).join(', '));
}

export function defineReplay(program: Command): void {
  const command = addReaderFlags(program.command('replay'))
    .description('run a recorded call again, with no grant and no network, and compare')
    .argument('[id]', `${ID_HELP}; or a file from "receipts export --recording"`)
    .option('--with <peer>', `new code to run in its place: ${PEER_HELP}`)
    .addOption(new Option('--with-script <file>', 'a new script, for calls that ran one').conflicts('with'))
    .addOption(rootFlag())
    .addOption(moduleFlag())
    .option('--json', 'print a line of JSON for each call')
    .option('--all', 'replay every recorded call that passes these filters');
  addFilterFlags(command).action(replayCalls);
}
