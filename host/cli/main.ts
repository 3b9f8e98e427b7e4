#!/usr/bin/env node
/**
 * The `peerward` command: lists the commands, and turns how one ends into a report and an exit code.
 * @module
 */
import { createRequire } from 'node:module';
import { setImmediate as nextIteration } from 'node:timers/promises';
import { Command, CommanderError } from 'commander';
import { PeerwardError } from '../../shared/errors.js';
import { defineBuild } from './commands/build.js';
import { defineCall } from './commands/call.js';
import { defineCheck } from './commands/check.js';
import { defineDoctor } from './commands/doctor.js';
import { defineInit } from './commands/init.js';
import { defineKeygen } from './commands/keygen.js';
import { defineLaunch } from './commands/launch.js';
import { defineMcp } from './commands/mcp.js';
import { definePatch } from './commands/patch.js';
import { defineRegistry } from './commands/registry.js';
import { defineReplay } from './commands/replay.js';
import { defineRun } from './commands/run.js';
import { defineServe } from './commands/serve.js';
import { defineWorker } from './commands/worker.js';
import { EXIT, exitCodeFor } from './exit-codes.js';
import { adviseFlagsOf } from './flag-advice.js';
import { examples } from './flags.js';
import { defineQuestions } from './graph/questions.js';
import { defineScan } from './graph/scan.js';
import { defineExportAndServe } from './graph/export.js';
import { defineJobs } from './jobs/commands.js';
import { flush, print, takeOverOutput, printNote } from './output.js';
import { defineExportAndPrune } from './receipts/export.js';
import { defineListAndShow } from './receipts/list.js';
import { defineVerifyAndCheckpoint } from './receipts/verify.js';
import { failureRecord, registryFailureRecord, reportFailure } from './report.js';

const { version } = createRequire(import.meta.url)('../package.json') as { version: string };

// Read from the raw arguments, so that a program also gets JSON when they cannot be parsed.
const json = process.argv.includes('--json');

const recordOf = process.argv[2] === 'registry' ? registryFailureRecord : failureRecord;

const program = new Command('peerward')
  .description(
    'Run untrusted JavaScript or TypeScript in a sandbox. A module that runs there is a "peer", its exported ' +
      'functions are "operations", and the functions of yours that it may call are "grants".',
  )
  .version(version)
  .showHelpAfterError('Add --help to see the usage.')
  .configureOutput({ writeErr: (text) => printNote(text.trimEnd()) })
  .hook('preAction', (_program, command) => adviseFlagsOf(command))
  .addHelpText('after', examples('peerward init', 'peerward run -e "return 6 * 7"', 'peerward run --help'))
  .exitOverride();

program.commandsGroup('Write and run peers:');
defineInit(program);
defineRun(program);
defineBuild(program);
defineCheck(program);

program.commandsGroup('Serve peers to other programs:');
defineServe(program);
defineCall(program);
defineWorker(program);
defineLaunch(program);
defineMcp(program);

program.commandsGroup('Inspect and manage:');
const receipts = program
  .command('receipts')
  .description('list, show, verify and export the receipts in a ledger');
defineListAndShow(receipts);
defineVerifyAndCheckpoint(receipts);
defineExportAndPrune(receipts);
defineReplay(program);
defineJobs(program);
defineRegistry(program);
const graph = program.command('graph').description('show which hosts, files and secrets each peer can reach');
defineScan(graph);
defineQuestions(graph);
defineExportAndServe(graph);

program.commandsGroup('Other commands:').helpCommand(true);
definePatch(program);
defineKeygen(program);
defineDoctor(program);

/** Commander has written its own message by now. It also throws after `--help` and `--version`. */
function exitCodeOfParsing({ exitCode, message }: CommanderError): number {
  if (exitCode === 0) return EXIT.done;
  if (json) print(recordOf(new PeerwardError('ERR_OPTIONS', message.replace(/^error: /, ''))));
  return EXIT.badUsage;
}

takeOverOutput();
try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = exitCodeOfParsing(error);
  } else if (error instanceof PeerwardError) {
    process.exitCode = exitCodeFor(error);
    reportFailure(error, { json }, recordOf);
  } else {
    throw error;
  }
}

// Node delivers a process warning in a later tick.
await nextIteration();
// A grants module may hold a timer or a connection that would keep Node alive.
await flush();
process.exit();
