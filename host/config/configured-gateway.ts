/**
 * A gateway that serves a config file, and can reload that file.
 * @module
 */
import { emitWarning } from '../support/process-warning.js';
import { formatAddress } from '../serve/gateway/address.js';
import { serve } from '../serve/gateway/serve.js';
import type { Gateway, ServeOptions } from '../serve/gateway/types.js';
import { gatewayOptions, listenOf, readClients } from './gateway-options.js';
import { openConfig } from './open-config.js';
import { readConfig } from './read-config.js';
import type { Config, ConfiguredHost } from './types.js';

export interface ConfiguredGateway extends Pick<Gateway, 'address' | 'close'> {
  /** Calls must not overlap. If it throws, nothing has changed. A new address is reported, and not applied. */
  reload(): Promise<{ ignoredListen?: string }>;
}

/** Throws to refuse a config, before any of its code runs. */
export type Vet = (config: Config) => Promise<void>;

/** Loads the file's peers and hands them to `use`. If that fails, they are freed. */
async function loadAndUse<Result>(
  path: string | undefined,
  vet: Vet | undefined,
  use: (options: ReturnType<typeof gatewayOptions>, opened: ConfiguredHost) => Result | Promise<Result>,
): Promise<[ConfiguredHost, Result]> {
  const config = await readConfig(path);
  await vet?.(config);
  const clients = await readClients(config);
  const opened = await openConfig(config);
  try {
    return [opened, await use(gatewayOptions(opened, clients), opened)];
  } catch (error) {
    await opened.close();
    throw error;
  }
}

export async function serveConfig(
  path: string | undefined,
  log: ServeOptions['log'],
  vet?: Vet,
): Promise<ConfiguredGateway> {
  const [first, gateway] = await loadAndUse(path, vet, (options, { config }) => {
    return serve({ ...options, listen: listenOf(config), log });
  });
  const { file } = first.config;
  const listening = formatAddress(listenOf(first.config));
  let current = first;

  return {
    address: gateway.address,
    async reload() {
      const [next] = await loadAndUse(file, vet, (options) => gateway.update(options));
      // The old host's calls go on, and the gateway waits for their replies.
      current.close().catch((error: Error) => emitWarning(error.message));
      current = next;
      const wanted = formatAddress(listenOf(next.config));
      return wanted === listening ? {} : { ignoredListen: wanted };
    },
    async close() {
      await gateway.close();
      await current.close();
    },
  };
}
