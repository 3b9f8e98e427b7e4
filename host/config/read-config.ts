/**
 * Finds and reads the config file. It imports no module and reads no secret, so it is safe on anyone's files.
 * @module
 */
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isDigest } from '../../shared/digest.js';
import { PeerwardError } from '../../shared/errors.js';
import { quote, suggest } from '../../shared/options.js';
import { MAX_PROBLEMS, type Problem } from '../support/documents/problems.js';
import { readDocument } from '../support/documents/read-document.js';
import { clientOperationsOf } from './client-operations.js';
import { NOTHING_TO_RUN } from './config-error.js';
import { CONFIG_VERSION, configSchema, type ConfigFields } from './schema/config.js';
import { CONFIG_NAMES, type Config } from './types.js';

export { configError } from './config-error.js';

function findConfig(): string {
  const found = CONFIG_NAMES.filter((name) => existsSync(name));
  if (found.length === 1) return found[0]!;
  const message =
    found.length === 0
      ? 'this folder has no peerward.yaml, .yml or .json; name a config with --config, or run "peerward init"'
      : `this folder has ${found.join(' and ')}; keep one, or choose with --config`;
  throw new PeerwardError('ERR_OPTIONS', message);
}

function checkPeerNames({ peers, scripts, mcpServers, jobs, gateway }: ConfigFields): Problem[] {
  const names = Object.keys(peers);
  if (names.length === 0 && !scripts && !mcpServers && !jobs)
    return [{ path: ['peers'], problem: NOTHING_TO_RUN }];
  return clientOperationsOf(gateway)
    .filter(({ peer }) => !Object.hasOwn(peers, peer))
    .slice(0, MAX_PROBLEMS)
    .map(({ path, peer }) => ({
      path,
      problem: `there is no peer ${quote(peer)}; ${suggest(peer, names)}`,
      showsValue: true,
    }));
}

function checkContentIds({ peers, registry }: ConfigFields): Problem[] {
  const name = Object.keys(peers).find((each) => isDigest(peers[each]!.from));
  if (registry !== undefined || name === undefined) return [];
  const problem = 'a content id needs a registry; add "registry: <folder>" at the top level';
  return [{ path: ['peers', name, 'from'], problem }];
}

/** Without `path`, it looks in the working directory. */
export async function readConfig(path?: string): Promise<Config> {
  const file = resolve(path ?? findConfig());
  const { value, locate } = await readDocument(file, {
    schema: configSchema(dirname(file)),
    version: CONFIG_VERSION,
    check: (fields) => [...checkContentIds(fields), ...checkPeerNames(fields)],
  });
  return { ...value, file, locate, lineOf: (fieldPath) => locate(fieldPath).line };
}
