/**
 * `peerward graph paths`, `check`, `diff` and `unused`.
 * @module
 */
import type { Command } from 'commander';
import { count } from '../../support/count.js';
import { escapeLine } from '../../support/terminal-text.js';
import { diffMarkdown, findingLines, pathLines } from '../../graph/export/text.js';
import type { EdgeState, PathsAnswer } from '../../graph/index.js';
import { OPEN_STATES, showPlace, whyIncomplete } from '../../graph/model/types.js';
import { EXIT } from '../exit-codes.js';
import { collect, wordParser } from '../flags.js';
import { print, printNote } from '../output.js';
import { graphCommand, policyFlag, policyOf, SNAPSHOT_HELP, warnOfEach, type GraphFlags } from './flags.js';

interface PathsFlags extends GraphFlags {
  from: string[];
  to: string[];
  minState?: EdgeState;
}

function matchesNothing(selector: string): string {
  return `the selector ${selector} matches nothing`;
}

function opaqueNotes({ paths, mightReach }: PathsAnswer, to: string[]): string[] {
  const connected = new Set(paths.map((path) => path[0]!.from));
  return mightReach.map(({ from, through }) => {
    const target = `${connected.has(from) ? 'more of ' : ''}${to.join(' or ')}`;
    const reason = from === through ? 'because it is opaque' : `through ${through}, which is opaque`;
    return `${from} might reach ${target} ${reason}`;
  });
}

async function paths(file: string, { from, to, minState, limit: limits, json }: PathsFlags): Promise<void> {
  const { findPaths, readSnapshot } = await import('../../graph/index.js');
  const snapshot = await readSnapshot(file, { limits });
  const answer = findPaths(snapshot, { from, to, minState, limits });
  warnOfEach([...answer.unmatched.map(matchesNothing), ...whyIncomplete(snapshot), ...answer.cutShort]);
  if (json) print(JSON.stringify(answer));
  else if (answer.paths.length === 0) printNote('no path was found');
  else print(answer.paths.map((path) => pathLines(path).join('\n')).join('\n\n'));
  warnOfEach(opaqueNotes(answer, to));
}

async function check(file: string, flags: GraphFlags & { policy?: string }): Promise<void> {
  const { checkGraph, readSnapshot } = await import('../../graph/index.js');
  const [policy, limits] = [await policyOf(flags), flags.limit];
  const snapshot = await readSnapshot(file, { limits });
  const result = checkGraph(snapshot, { policy, limits });
  const { passed, findings, mistakes, incomplete } = result;
  if (!passed) process.exitCode = EXIT.failed;
  warnOfEach(result.warnings);
  if (flags.json) return print(JSON.stringify(result));
  for (const finding of findings) print(`${findingLines(finding).join('\n')}\n`);
  for (const { message } of mistakes) print(`mistake: ${escapeLine(message)}`);
  for (const reason of incomplete) print(`incomplete: ${escapeLine(reason)}`);
  const summary = [count(findings.length, 'finding')];
  if (mistakes.length > 0) summary.push(`${count(mistakes.length, 'mistake')} in the policy`);
  if (incomplete.length > 0) summary.push('and there may be more');
  print(`${passed ? 'passed' : 'FAILED'}: ${summary.join(', ')}`);
}

async function diff(old: string, next: string, flags: GraphFlags & { critical?: string[] }): Promise<void> {
  const { diffGraphs, readSnapshot } = await import('../../graph/index.js');
  const { critical, limit: limits } = flags;
  const result = diffGraphs(await readSnapshot(old, { limits }), await readSnapshot(next, { limits }), {
    critical,
    limits,
  });
  if (!result.passed) process.exitCode = EXIT.failed;
  warnOfEach(result.unmatched.map(matchesNothing));
  print(flags.json ? JSON.stringify(result) : diffMarkdown(result));
}

async function unused(file: string, { limit: limits, json }: GraphFlags): Promise<void> {
  const { readSnapshot, unusedGrants } = await import('../../graph/index.js');
  const snapshot = await readSnapshot(file, { limits });
  const grants = unusedGrants(snapshot);
  warnOfEach(whyIncomplete(snapshot));
  if (json) return print(JSON.stringify({ unused: grants }));
  for (const { id, at } of grants) print(escapeLine(`${id}  ${showPlace(at)}`.trimEnd()));
  if (grants.length === 0) printNote('every allowed grant has been used');
}

export function defineQuestions(graph: Command): void {
  graphCommand(graph, 'paths', 'show the shortest paths between two sets of nodes')
    .argument('<snapshot>', SNAPSHOT_HELP)
    .requiredOption('--from <selector>', "where paths start, such as 'peer:*'; may be repeated", collect)
    .requiredOption('--to <selector>', "where paths end, such as 'secret:*'; may be repeated", collect)
    .option('--min-state <state>', 'ignore edges in a lower state', wordParser(OPEN_STATES))
    .action(paths);
  graphCommand(graph, 'check', 'check a snapshot against a policy')
    .argument('<snapshot>', SNAPSHOT_HELP)
    .addOption(policyFlag())
    .action(check);
  graphCommand(graph, 'diff', 'show what a change adds and removes, as Markdown')
    .argument('<old>', 'the snapshot from before the change')
    .argument('<new>', 'the snapshot from after the change')
    .option(
      '--critical <selector>',
      'treat these assets as critical, like secrets and commands; may be repeated',
      collect,
    )
    .action(diff);
  graphCommand(graph, 'unused', 'list the allowed grants that no receipt shows in use')
    .argument('<snapshot>', 'a file from "graph scan --ledger"')
    .action(unused);
}
