/**
 * Makes the pool that a config names.
 * @module
 */
import { natsPool } from '../pools/nats/index.js';
import { atField } from './config-error.js';
import { readKey, readSecret } from './secrets.js';
import type { Config } from './types.js';

export async function poolOf(config: Config): Promise<object | undefined> {
  const { nats } = config;
  if (!nats) return undefined;
  const secret = async (name: 'pass' | 'token' | 'creds'): Promise<string | undefined> =>
    nats[name] && readSecret(config, ['nats', name], nats[name]);
  const key = await readKey(config, ['nats', 'key'], nats.key);
  const login = { pass: await secret('pass'), token: await secret('token'), creds: await secret('creds') };
  return atField(config, ['nats'], () => natsPool({ ...nats, key, ...login }));
}
