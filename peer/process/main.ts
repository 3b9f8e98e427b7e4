/**
 * A peer's process. It is built into one file, since it may read only that file and the installed `ses`.
 * @module
 */
import { FrameReader, PROBE_ARGUMENT, type HostMessage } from '../../shared/process-channel.js';
import { createRealm } from './realm/realm.js';
import { countBytes, limitGrowth } from './realm/memory-count.js';
import { die } from './output.js';
import { probe } from './probe.js';
import { Runs } from './runs.js';
import { CommandRunner } from './command-runner.js';

function serve(commands: CommandRunner): void {
  const reader = new FrameReader(Infinity);
  process.stdin.on('data', (chunk: Buffer) => {
    // Inputs and the answers of grants may hold bytes, which the peer can keep.
    countBytes(chunk.length);
    for (const message of reader.read(chunk)) commands.receive(message as HostMessage);
  });
  process.stdin.on('close', () => process.exit());
}

process.on('uncaughtException', (error) => die(String(error)));

const runs = new Runs();
const realm = createRealm(runs);
process.on('unhandledRejection', (reason) => runs.current()?.fail(reason));

// The host passes these two limits only if the operating system does not limit this process.
const [countedBytes, residentBytes] = process.argv.slice(2).map(Number);
if (countedBytes && residentBytes) limitGrowth({ countedBytes, residentBytes });

if (process.argv[2] === PROBE_ARGUMENT) probe();
else serve(new CommandRunner(runs, realm));
