/**
 * The flags that name a job store and its key, and the opening of that store. It never makes one.
 * @module
 */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { Option, type Command } from 'commander';
import { PeerwardError } from '../../../shared/errors.js';
import { aString } from '../../../shared/options.js';
import { CONFIG_NAMES, type Config } from '../../config/types.js';
import type { StoredJobs } from '../../jobs/stored-jobs.js';
import type { JobStore } from '../../jobs/stores/store.js';
import { showFile } from '../../support/documents/problems.js';
import { readKeyFile } from '../../support/files/key-file.js';
import { configFlag, textParser } from '../flags.js';

export interface StoreFlags {
  store?: string;
  key?: string;
  config?: string;
}

type Action<Result> = (stored: StoredJobs) => Promise<Result>;

export function addStoreFlags(command: Command): Command {
  const store = new Option('--store <folder>', "the store's folder (default: the config's store)");
  return command
    .addOption(store.argParser(textParser(aString)).conflicts('config'))
    .option(
      '--key <file>',
      "the key file of an encrypted store (default: the config's key, unless you pass --store)",
    )
    .addOption(configFlag());
}

async function configWithJobs(path: string | undefined): Promise<Config> {
  if (path !== undefined || CONFIG_NAMES.some((name) => existsSync(name))) {
    const { readConfig } = await import('../../config/read-config.js');
    const config = await readConfig(path);
    if (config.jobs) return config;
  }
  const message = "name the job store with --store <folder>, or in the config's jobs section";
  throw new PeerwardError('ERR_OPTIONS', message);
}

async function openExisting(store: JobStore, place: string, key?: Uint8Array): Promise<StoredJobs> {
  if (!(await store.exists())) {
    const message = `there is no job store in ${place}; name the one that the application passes to openJobs`;
    throw new PeerwardError('ERR_OPTIONS', message);
  }
  const { openStoredJobs } = await import('../../jobs/stored-jobs.js');
  return openStoredJobs(store, key);
}

async function openFolder(folder: string, key: Uint8Array | undefined): Promise<StoredJobs> {
  const { folderStore } = await import('../../jobs/stores/folder-store.js');
  return openExisting(folderStore(folder), `the folder ${showFile(folder)}`, key);
}

async function use<Result>(stored: StoredJobs, action: Action<Result>): Promise<Result> {
  try {
    return await action(stored);
  } finally {
    await stored.close();
  }
}

async function withConfiguredStore<Result>(
  config: Config,
  givenKey: Uint8Array | undefined,
  action: Action<Result>,
): Promise<Result> {
  const { atField } = await import('../../config/config-error.js');
  const { jobsKeyOf, postgresPoolOf } = await import('../../config/configured-jobs.js');
  const { store } = config.jobs!;
  const key = givenKey ?? (await jobsKeyOf(config));
  if (typeof store === 'string')
    return use(await atField(config, ['jobs'], () => openFolder(store, key)), action);

  const { postgresStore } = await import('../../jobs/stores/postgres-store.js');
  const pool = await postgresPoolOf(config, store.postgres);
  try {
    const open = (): Promise<StoredJobs> => openExisting(postgresStore(pool), 'that database', key);
    return await use(await atField(config, ['jobs'], open), action);
  } finally {
    await pool.end();
  }
}

export async function withStore<Result>(flags: StoreFlags, action: Action<Result>): Promise<Result> {
  if (flags.store?.includes('://')) {
    const message =
      "--store takes a folder; name a database in the config's jobs section, where its URL is a secret";
    throw new PeerwardError('ERR_OPTIONS', message);
  }
  const key = flags.key === undefined ? undefined : await readKeyFile(flags.key);
  if (flags.store !== undefined) return use(await openFolder(resolve(flags.store), key), action);
  return withConfiguredStore(await configWithJobs(flags.config), key, action);
}
