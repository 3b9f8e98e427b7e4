/**
 * The `gateway` section.
 * @module
 */
import { resolve } from 'node:path';
import { z } from 'zod';
import { parseAddress } from '../../serve/gateway/address.js';
import { GATEWAY_LIMIT_RULES } from '../../serve/gateway/limits.js';
import type { GatewayConfig } from '../types.js';
import { aCount, aName, aSecret, NAME_PATTERN } from './fields.js';

const NOT_AN_ADDRESS = "must be a socket's path such as ./peerward.sock, a port up to 65535, or host:port";

function addressOf(written: string, folder: string): GatewayConfig['listen'] {
  try {
    const address = parseAddress(written);
    return 'socket' in address ? { socket: resolve(folder, address.socket) } : address;
  } catch {
    // Its message quotes the text, which may be a URL with a password.
    return undefined;
  }
}

function anAddress(folder: string): z.ZodType<GatewayConfig['listen']> {
  return z
    .union([z.string(), z.number().int({ error: NOT_AN_ADDRESS }).nonnegative({ error: NOT_AN_ADDRESS })], {
      error: NOT_AN_ADDRESS,
    })
    .describe("A Unix socket's path, a TCP port on loopback, or host:port.")
    .transform((written, context) => {
      const address = addressOf(String(written), folder);
      if (!address) context.issues.push({ code: 'custom', message: NOT_AN_ADDRESS, input: written });
      return address;
    });
}

export function gatewaySection(folder: string): z.ZodType<GatewayConfig> {
  const operation = z.string().regex(new RegExp(`^${NAME_PATTERN}\\..+$`), {
    error: 'must be <peer>.<operation>, or <peer>.* for all that the peer exposes',
  });
  const client = z.strictObject({
    key: aSecret(folder, 'The key of this client, from "peerward keygen".'),
    operations: z
      .array(operation)
      .describe('The operations that it may call, as <peer>.<operation> or <peer>.*'),
  });
  const limits = Object.entries(GATEWAY_LIMIT_RULES).map(
    ([name, rule]) => [name, aCount(rule, 'See docs/reference/gateway.md#limits.')] as const,
  );
  return z
    .strictObject({
      listen: anAddress(folder).optional(),
      clients: z.record(aName, client).describe('The programs that may connect, by name.'),
      limits: (z.strictObject(Object.fromEntries(limits)) as z.ZodType<Record<string, number>>)
        .describe('Limits on connections and frames.')
        .optional(),
    })
    .describe('Where "peerward serve" listens, and which clients may call it.');
}
