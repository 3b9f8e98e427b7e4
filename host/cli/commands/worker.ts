/**
 * `peerward worker`: runs calls for the hosts of a cluster, until a signal stops it.
 * @module
 */
import type { Command } from 'commander';
import { count } from '../../support/count.js';
import { checkRequired } from '../../../shared/wire/arguments.js';
import { HOST_RULES } from '../../core/api/option-rules.js';
import { defaultWorkers } from '../../core/seams/pool.js';
import type { ClusterOptions } from '../../pools/nats/options.js';
import { examples, numberParser } from '../flags.js';
import { print, printNote } from '../output.js';
import { stopRequested } from '../stop-signal.js';

interface WorkerFlags {
  nats: string[];
  key: string;
  workers?: number;
  user?: string;
  passFile?: string;
  tokenFile?: string;
  creds?: string;
  tlsCa?: string;
  tlsCert?: string;
  tlsKey?: string;
  tlsFirst?: boolean;
  json?: boolean;
}

function addServers(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((server) => server.trim())];
}

async function optionsOf(flags: WorkerFlags): Promise<ClusterOptions> {
  const { showFile } = await import('../../support/documents/problems.js');
  const { readText } = await import('../../support/documents/read-text.js');
  const { MAX_SECRET_BYTES, readKeyFile } = await import('../../support/files/key-file.js');
  const read = async (file: string | undefined): Promise<string | undefined> =>
    file && (await readText(file, MAX_SECRET_BYTES, showFile(file))).trim();
  const tls = {
    caFile: flags.tlsCa,
    certFile: flags.tlsCert,
    keyFile: flags.tlsKey,
    handshakeFirst: flags.tlsFirst,
  };
  return {
    servers: flags.nats,
    key: await readKeyFile(flags.key),
    user: flags.user,
    pass: await read(flags.passFile),
    token: await read(flags.tokenFile),
    creds: await read(flags.creds),
    tls: Object.values(tls).some((value) => value !== undefined) ? tls : undefined,
  };
}

async function work(flags: WorkerFlags): Promise<void> {
  const { NATS_POOL_RULES, readOptions } = await import('../../pools/nats/options.js');
  // Checked here, because an error from the flag's parser would print a password in the URL.
  checkRequired(flags.nats, NATS_POOL_RULES.servers, '--nats', 'worker');
  const { Worker } = await import('../../pools/nats/worker/worker.js');
  const { workers = defaultWorkers(), json } = flags;
  const log = (message: string): void => printNote(`${new Date().toISOString()} ${message}`);
  const worker = new Worker(readOptions(await optionsOf(flags), 'worker'), workers, log);
  const stopped = stopRequested();
  await worker.start();
  print(json ? JSON.stringify({ ready: true, workers }) : `ready, with ${count(workers, 'thread')}`);
  await stopped;
  log('draining; signal again to stop at once');
  await worker.drain();
}

export function defineWorker(program: Command): void {
  program
    .command('worker')
    .description('run calls that applications on other machines send through a NATS broker')
    .requiredOption('--nats <urls>', "the broker's URL, or several URLs separated by commas", addServers)
    .requiredOption('--key <file>', 'the key file that all hosts and workers share, from "peerward keygen"')
    .option(
      '--workers <count>',
      'number of sandbox threads (default: one per core, from 2 to 8)',
      numberParser(HOST_RULES.workers),
    )
    .option('--user <name>', 'the user name for the broker')
    .option('--pass-file <file>', "a file that contains that user's password")
    .option('--token-file <file>', 'a file that contains a token for the broker')
    .option('--creds <file>', 'a NATS .creds file')
    .option('--tls-ca <file>', "the CA certificate that signed the broker's certificate")
    .option('--tls-cert <file>', "this worker's client certificate")
    .option('--tls-key <file>', 'the private key of the client certificate')
    .option('--tls-first', 'start TLS at once, for a broker configured with handshake_first')
    .option('--json', 'print the "ready" line as JSON')
    .addHelpText('after', '\nSIGTERM lets running calls finish, and then exits.')
    .addHelpText('after', examples('peerward worker --nats nats://127.0.0.1:4222 --key cluster.key'))
    .action(work);
}
