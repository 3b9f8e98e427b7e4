/**
 * `peerward launch`: describes a peer, or answers one request, for a program that starts it.
 * @module
 */
import { existsSync } from 'node:fs';
import { Option, type Command } from 'commander';
import { PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import { createHost } from '../../index.js';
import type * as Launch from '../../serve/launch/index.js';
import { exitCodeFor } from '../exit-codes.js';
import { configFlag, examples, PEER_HELP } from '../flags.js';
import { print, printNote } from '../output.js';

interface LaunchFlags {
  describe?: boolean;
  serveInherited?: boolean;
  serveOnce?: string;
  config?: string;
  verbose?: boolean;
}

async function openFile(from: string): Promise<Launch.Offer> {
  if (/^[\w-]+$/.test(from) && !existsSync(from)) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      `there is no file ${quote(from)}; for a peer's name, add --config`,
    );
  }
  const host = createHost();
  const peer = await host.load(from);
  return { peer, exposed: peer.operations, close: () => host.close() };
}

async function openConfigured(name: string, file: string): Promise<Launch.Offer> {
  const { readConfig } = await import('../../config/read-config.js');
  const { openConfig } = await import('../../config/open-config.js');
  const opened = await openConfig(await readConfig(file), { only: [name] });
  return { ...opened.peers.get(name)!, close: () => opened.close() };
}

async function launch(peer: string, flags: LaunchFlags, command: Command): Promise<void> {
  if (!flags.describe && !flags.serveInherited && flags.serveOnce === undefined) {
    throw new PeerwardError('ERR_OPTIONS', 'add one of --describe, --serve-inherited and --serve-once');
  }
  const contract = await import('../../serve/launch/index.js');
  const version = command.parent?.version() ?? '';
  // Only a config that is named is used, since the working directory is the launcher's own.
  const open = (): Promise<Launch.Offer> =>
    flags.config === undefined ? openFile(peer) : openConfigured(peer, flags.config);
  if (flags.verbose) return print(contract.describe(await open(), version));

  const openQuietly = (): Promise<Launch.Offer> =>
    open().catch((error: unknown) => Promise.reject(contract.withoutDetail(error)));

  async function work(): Promise<string> {
    if (flags.describe) return contract.describe(await openQuietly(), version);
    if (flags.serveOnce === undefined) await contract.serveInherited(openQuietly);
    else await contract.serveOnce(flags.serveOnce, openQuietly);
    return contract.READY;
  }

  const withOutput = contract.silenceOutput();
  try {
    const result = await Promise.race([contract.interruption(), work()]);
    withOutput(() => print(result));
  } catch (error) {
    const failure =
      error instanceof PeerwardError ? error : new PeerwardError('ERR_CRASHED', 'launch failed');
    process.exitCode = exitCodeFor(failure);
    withOutput(() => printNote(`${failure.code}: ${failure.message}`));
  }
}

export function defineLaunch(program: Command): void {
  const serveModes = ['serveInherited', 'serveOnce'];
  const describe = new Option('--describe', "print the peer's operations and protocol versions as JSON");
  const inherited = new Option(
    '--serve-inherited',
    'answer one request on a socket passed as standard input',
  );
  const verbose = new Option('--verbose', 'with --describe, show warnings and why a peer does not load');
  const config = configFlag();
  config.description = 'look up <peer> by name in this config file';
  program
    .command('launch')
    .description('answer one encrypted request and exit, for programs that start a process per request')
    .argument('<peer>', `${PEER_HELP}; with --config, a peer's name`)
    .addOption(describe.conflicts(serveModes))
    .addOption(inherited.conflicts('serveOnce'))
    .option('--serve-once <socket>', 'answer one request on a new Unix socket at this absolute path')
    .addOption(config)
    .addOption(verbose.conflicts(serveModes))
    .addHelpText('after', examples('peerward launch /srv/app/pricing.peer --describe'))
    .action(launch);
}
