/**
 * `peerward doctor`: runs a script under each kind of isolation, and says which guards a process has here.
 * @module
 */
import type { Command } from 'commander';
import { messageOf } from '../../../shared/errors.js';
import { findProgram } from '../../support/files/find-program.js';
import { createHost, type Guards } from '../../index.js';
import { EXIT } from '../exit-codes.js';
import { print } from '../output.js';

type Outcome = { works: true } | { works: false; error: string };

const GUARDS: Record<keyof Guards, { held: string; missing: string }> = {
  permissions: {
    held: 'files, child processes, threads and addons are refused',
    missing: 'a peer that escapes the V8 sandbox can access your files; use an official build of Node',
  },
  memoryLimit: {
    held: 'the operating system enforces memoryMb',
    missing:
      'ArrayBuffers can briefly exceed memoryMb before peerward notices; a hard limit needs Linux and prlimit, from util-linux',
  },
  diesWithHost: {
    held: "a peer's process ends when the host is killed",
    missing:
      'a peer in an endless loop keeps running if the host is killed; needs Linux and setpriv, from util-linux',
  },
  noNetwork: {
    held: "a peer's process has no network",
    missing:
      'a peer that escapes the V8 sandbox can use the network; needs Linux, user namespaces and unshare, from util-linux',
  },
};

async function attempt(trial: Promise<unknown>): Promise<Outcome> {
  try {
    await trial;
    return { works: true };
  } catch (error) {
    return { works: false, error: messageOf(error) };
  }
}

function printRow(status: string, name: string, detail: string): void {
  print(`${status.padEnd(9)}${name.padEnd(14)}${detail}`);
}

async function doctor({ json }: { json?: boolean }): Promise<void> {
  const host = createHost();
  const isolation = {
    thread: await attempt(host.run('', { isolation: 'thread' })),
    process: await attempt(host.run('', { isolation: 'process' })),
  };
  const { guards } = host.stats();
  await host.close();
  if (!isolation.thread.works || !isolation.process.works) process.exitCode = EXIT.failed;

  const { workingBubblewrap } = await import('../../grants/command/bubblewrap.js');
  const bubblewrap = await attempt(workingBubblewrap(findProgram('bwrap')));

  const { version: node, platform } = process;
  if (json) return print(JSON.stringify({ node, platform, isolation, guards, bubblewrap }));
  print(`Node ${node} on ${platform}\n\nIsolation`);
  for (const [kind, outcome] of Object.entries(isolation)) {
    printRow(outcome.works ? 'ok' : 'FAILED', kind, outcome.works ? 'runs a script' : outcome.error);
  }
  print('\nGuards of process isolation');
  for (const [name, { held, missing }] of Object.entries(GUARDS)) {
    const isHeld = guards[name as keyof Guards];
    printRow(isHeld ? 'ok' : 'MISSING', name, isHeld ? held : missing);
  }
  print('\nGranted commands');
  if (bubblewrap.works) printRow('ok', 'bubblewrap', 'a command sees only its root and the system');
  else printRow('MISSING', 'bubblewrap', bubblewrap.error);
}

export function defineDoctor(program: Command): void {
  program
    .command('doctor')
    .description('check that peers can run on this machine, and list the OS protections available')
    .option('--json', 'print the findings as JSON')
    .action(doctor);
}
