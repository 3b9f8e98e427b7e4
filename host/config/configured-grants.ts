/**
 * Makes the grants that a config states. Their secrets are read here, and the user's module runs.
 * @module
 */
import { quote } from '../../shared/options.js';
import { grantTableOf } from '../core/loading/grant-table.js';
import type { Grants } from '../core/api/types.js';
import type * as BuiltIn from '../grants/index.js';
import { fetchGrant, processGrant, workspaceGrant } from '../grants/index.js';
import { atField, configError } from './config-error.js';
import { loadGrants } from './grants-module.js';
import type { FetchConfig, GrantsConfig, ProcessConfig } from './grants-types.js';
import { nameOfSecret, readSecret } from './secrets.js';
import type { Config, FieldPath } from './types.js';

const BUILT_IN_NAMES = ['fetch', 'workspace', 'process'] as const;

type BuiltInName = (typeof BUILT_IN_NAMES)[number];

async function fetchOptions(
  config: Config,
  path: FieldPath,
  { headers = [], ...options }: FetchConfig,
): Promise<BuiltIn.FetchGrantOptions> {
  const attached = headers.map(async ({ origin, name, secret, prefix }, index) => {
    const value = await readSecret(config, [...path, 'headers', index, 'secret'], secret);
    return { origin, name, prefix, value, secretName: nameOfSecret(config, secret) };
  });
  return { ...options, headers: await Promise.all(attached) };
}

async function processOptions(
  config: Config,
  path: FieldPath,
  { secrets = {}, ...options }: ProcessConfig,
): Promise<BuiltIn.ProcessGrantOptions> {
  const values = Object.entries(secrets).map(
    async ([name, secret]) => [name, await readSecret(config, [...path, 'secrets', name], secret)] as const,
  );
  return { ...options, secrets: Object.fromEntries(await Promise.all(values)) };
}

async function makeBuiltIn(
  config: Config,
  path: FieldPath,
  name: BuiltInName,
  grants: GrantsConfig,
): Promise<Grants[string]> {
  if (name === 'workspace') return atField(config, path, () => workspaceGrant(grants.workspace!));
  if (name === 'fetch') {
    const options = await fetchOptions(config, path, grants.fetch!);
    return atField(config, path, () => fetchGrant(options));
  }
  const options = await processOptions(config, path, grants.process!);
  return atField(config, path, () => processGrant(options));
}

function moduleGrants(config: Config, path: FieldPath, module: string): Promise<Grants> {
  return atField(config, path, async () => {
    const loaded = await loadGrants(module);
    // Refused here, an export that is no grant is reported at this field.
    grantTableOf(loaded);
    return loaded;
  });
}

/** `fieldPath` is where `grants` stands, such as `['scripts', 'grants']`. */
export async function grantsOf(
  config: Config,
  fieldPath: FieldPath,
  grants: GrantsConfig = {},
): Promise<Grants> {
  const { module } = grants;
  const made = {
    ...(module !== undefined && (await moduleGrants(config, [...fieldPath, 'module'], module))),
  };
  for (const name of BUILT_IN_NAMES.filter((each) => grants[each])) {
    const path = [...fieldPath, name];
    if (Object.hasOwn(made, name)) {
      throw configError(config, path, `the module also exports ${quote(name)}; rename that export`);
    }
    made[name] = await makeBuiltIn(config, path, name, grants);
  }
  return made;
}
