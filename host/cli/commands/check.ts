/**
 * `peerward check`: type-checks peers against the globals and modules that they will have, and tries their builds.
 * @module
 */
import { relative } from 'node:path';
import type { Command } from 'commander';
import { PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import { ISOLATIONS } from '../../../shared/receipt.js';
import type { PeerConfig } from '../../config/types.js';
import type { Isolation } from '../../index.js';
import { warningsThatApply } from '../../support/absent-globals.js';
import { count } from '../../support/count.js';
import { escapeLine } from '../../support/terminal-text.js';
import type { Problem } from '../check/check-peer.js';
import { indentRest } from '../describe-failure.js';
import { EXIT } from '../exit-codes.js';
import { messageWithFlags } from '../flag-advice.js';
import { configFlag, examples, moduleFlag, rootFlag, wordParser } from '../flags.js';
import { print, printNote, warn } from '../output.js';
import { configFor, settingsOf, sourceOf, type PeerFlags } from '../peer-source.js';

interface CheckFlags extends PeerFlags {
  isolation?: Isolation;
  json?: boolean;
}

interface Target extends PeerConfig {
  entry: string;
  root: string;
}

/** A built peer is an error where it was asked for by name, and is otherwise passed over. */
async function targetsOf(asked: string[], flags: CheckFlags): Promise<Target[]> {
  const config = asked.length === 0 ? await configFor(flags) : undefined;
  const targets: Target[] = [];
  for (const name of new Set(config ? Object.keys(config.peers) : asked)) {
    const settings = await settingsOf(name, flags, config);
    const source = await sourceOf(settings);
    const isBuilt = `${quote(name)} is already built, so it has no source to check`;
    if (source) targets.push({ ...settings, ...source });
    else if (config) printNote(isBuilt);
    else throw new PeerwardError('ERR_OPTIONS', `${isBuilt}; name its source file`);
  }
  if (targets.length > 0) return targets;
  throw new PeerwardError('ERR_OPTIONS', "the config has no peer with source to check; name a peer's file");
}

function forDisplay(problem: Problem): Problem {
  const { file, code, message } = problem;
  const advised = code === 'ERR_LOAD' ? messageWithFlags(new PeerwardError(code, message)) : message;
  return { ...problem, file: relative('.', file), message: advised };
}

function lineOf({ file, line, column, code, message }: Problem): string {
  return `${escapeLine(file)}:${line}:${column}: ${code}: ${indentRest(message)}`;
}

async function check(asked: string[], flags: CheckFlags): Promise<void> {
  const targets = await targetsOf(asked, flags);
  const { checkPeer } = await import('../check/check-peer.js');
  // By their text, since peers may share a file.
  const problems = new Map<string, Problem>();
  const warnings = new Set<string>();
  for (const { entry, root, modules, grants, isolation } of targets) {
    const found = await checkPeer({ entry, root, isolation: flags.isolation ?? isolation }, modules);
    for (const problem of found.problems.map(forDisplay)) problems.set(lineOf(problem), problem);
    for (const warning of warningsThatApply(found.warnings, Boolean(grants?.fetch))) warnings.add(warning);
  }
  if (problems.size > 0) process.exitCode = EXIT.failed;
  for (const warning of warnings) warn(indentRest(warning));
  if (flags.json) return print(JSON.stringify({ problems: [...problems.values()], warnings: [...warnings] }));
  for (const line of problems.keys()) print(line);
  printNote(`${count(problems.size, 'problem')} in ${count(targets.length, 'peer')}`);
}

export function defineCheck(program: Command): void {
  program
    .command('check')
    .description('report type errors and build errors in peers, without running them')
    .argument('[peers...]', "source files, or names in the config (default: all the config's peers)")
    .option(
      '--isolation <kind>',
      'check for "thread" or "process" isolation (default: thread)',
      wordParser(ISOLATIONS),
    )
    .option('--json', 'print the problems and the warnings as JSON')
    .addOption(configFlag())
    .addOption(rootFlag())
    .addOption(moduleFlag())
    .addHelpText('after', examples('peerward check', 'peerward check pricing.ts --json'))
    .action(check);
}
