/**
 * `peerward serve`: serves a config's peers on a socket until a signal stops it.
 * @module
 */
import type { Command } from 'commander';
import { messageOf } from '../../../shared/errors.js';
import type { ConfiguredGateway, Vet } from '../../config/configured-gateway.js';
import type { GatewayLogEntry } from '../../serve/gateway/types.js';
import { configFlag, examples } from '../flags.js';
import { policyFlag } from '../graph/flags.js';
import { print, printNote } from '../output.js';
import { stopRequested } from '../stop-signal.js';

interface ServeFlags {
  config?: string;
  policy?: string;
  json?: boolean;
}

type LogEvent = (event: string, message: string) => void;

/** Formats a log entry. Values are quoted where needed, so that none can imitate another field or line. */
function lineOf({ time, event, ...fields }: Omit<GatewayLogEntry, 'event'> & { event: string }): string {
  const { message, ...rest } = fields;
  const pairs = Object.entries({ ...rest, message }).map(([name, value]) => {
    return `${name}=${/^[\w.:/-]+$/.test(value) ? value : JSON.stringify(value)}`;
  });
  return [time, event, ...pairs].join(' ');
}

async function reload(gateway: ConfiguredGateway, logEvent: LogEvent): Promise<void> {
  try {
    const { ignoredListen } = await gateway.reload();
    if (ignoredListen)
      logEvent('restart-needed', `listen is now ${ignoredListen}, which only a restart applies`);
    logEvent('reloaded', 'the new config is in force');
  } catch (error) {
    const { cause } = error as Error;
    const mistakes: unknown[] = cause instanceof AggregateError ? cause.errors : [error];
    for (const each of mistakes)
      logEvent('reload-failed', `the old config stays in force: ${messageOf(each)}`);
  }
}

/** Reloads run one at a time, once the gateway has started. Signals that come while one is queued share it. */
function reloadOnHangup(started: Promise<ConfiguredGateway>, logEvent: LogEvent): void {
  let last: Promise<unknown> = started.catch(() => undefined);
  let isWaiting = false;
  process.on('SIGHUP', () => {
    if (isWaiting) return;
    isWaiting = true;
    last = last.then(() => {
      isWaiting = false;
      return started.then(
        (gateway) => reload(gateway, logEvent),
        () => undefined,
      );
    });
  });
}

function policyCheck(policy: string | undefined, logEvent: LogEvent): Vet | undefined {
  if (policy === undefined) return undefined;
  return async (config) => {
    const { enforcePolicy } = await import('../graph/enforce-policy.js');
    await enforcePolicy(config, policy, (message) => logEvent('policy', message));
  };
}

async function serve({ config, policy, json }: ServeFlags): Promise<void> {
  const format = json ? JSON.stringify : lineOf;
  const logEvent: LogEvent = (event, message) =>
    printNote(format({ time: new Date().toISOString(), event, message }));
  const started = import('../../config/configured-gateway.js').then(({ serveConfig }) => {
    return serveConfig(config, (entry) => printNote(format(entry)), policyCheck(policy, logEvent));
  });
  reloadOnHangup(started, logEvent);
  const { formatAddress } = await import('../../serve/gateway/address.js');
  const gateway = await started;
  const stopped = stopRequested();
  const { address } = gateway;
  print(json ? JSON.stringify({ address }) : `listening on ${formatAddress(address)}`);

  await stopped;
  const closed = gateway.close();
  logEvent('draining', 'calls in progress may finish; signal again to stop at once');
  await closed;
}

export function defineServe(program: Command): void {
  program
    .command('serve')
    .description("start a gateway, so that other programs can call the config's peers over a socket")
    .addOption(configFlag())
    .addOption(
      policyFlag('refuse to start or reload a config that breaks this policy, or the built-in rules'),
    )
    .option('--json', 'print the address and the log as JSON lines')
    .addHelpText('after', '\nSIGHUP reloads the config. SIGTERM lets running calls finish, and then exits.')
    .addHelpText('after', examples('peerward serve', 'peerward serve --config /srv/app/peerward.yaml --json'))
    .action(serve);
}
