/**
 * Makes the grants that a config states. Their secrets are read here, and the user's module runs.
 * @module
 */
import { quote } from '../../shared/options.js';
import { grantTableOf } from '../core/loading/grant-table.js';
import type { Grants } from '../core/api/types.js';
import { BUILT_IN_GRANTS } from '../grants/built-in.js';
import { atField, configError } from './config-error.js';
import { loadGrants } from './grants-module.js';
import { nameOfSecret, readSecret } from './secrets.js';
import type { Config, FieldPath, GrantsConfig } from './types.js';

function moduleGrants(config: Config, path: FieldPath, module: string): Promise<Grants> {
  return atField(config, path, async () => {
    const loaded = await loadGrants(module);
    // Checked here, so that an export which is not a grant is reported at this field.
    grantTableOf(loaded);
    return loaded;
  });
}

/** `fieldPath` leads to `grants` in the config, such as `['scripts', 'grants']`. */
export async function grantsOf(
  config: Config,
  fieldPath: FieldPath,
  grants: GrantsConfig = {},
): Promise<Grants> {
  const { module } = grants;
  const made = {
    ...(module !== undefined && (await moduleGrants(config, [...fieldPath, 'module'], module))),
  };
  for (const grant of BUILT_IN_GRANTS) {
    const section = grants[grant.name];
    if (!section) continue;
    const path = [...fieldPath, grant.name];
    if (Object.hasOwn(made, grant.name)) {
      throw configError(config, path, `the module also exports ${quote(grant.name)}; rename that export`);
    }
    const options = await grant.optionsFromConfig(section, async (reference, field) => ({
      name: nameOfSecret(config, reference),
      value: await readSecret(config, [...path, ...field], reference),
    }));
    made[grant.name] = await atField(config, path, () => grant.create(options));
  }
  return made;
}
