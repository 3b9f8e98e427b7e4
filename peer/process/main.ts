/**
 * A peer's process. It may read only the files of its own folder, so it is built with the packages that it uses.
 * @module
 */
import { FrameReader, PROBE_ARGUMENT, type HostMessage } from '../../shared/process-channel.js';
import { CommandRunner } from './command-runner.js';
import { lockDown } from './lockdown.js';
import { countBytes, limitGrowth } from './memory-count.js';
import { die } from './output.js';
import { probe } from './probe.js';
import { Sandbox } from './sandbox.js';
import { showPeerFrames } from './stacks.js';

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
process.on('unhandledRejection', (reason, promise) => Sandbox.latest?.failUnhandled(reason, promise));

showPeerFrames();
lockDown();

// The host passes these two limits only if the operating system does not limit this process.
const [countedBytes, residentBytes] = process.argv.slice(2).map(Number);
if (countedBytes && residentBytes) limitGrowth({ countedBytes, residentBytes });

if (process.argv[2] === PROBE_ARGUMENT) probe();
else serve(new CommandRunner());
