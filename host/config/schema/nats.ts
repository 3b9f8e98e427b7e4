/**
 * The `nats` section.
 * @module
 */
import { z } from 'zod';
import { NATS_POOL_RULES } from '../../pools/nats/options.js';
import type { NatsConfig } from '../types.js';
import { aCount, aPath, aSecret, someText } from './fields.js';

export function natsSection(folder: string): z.ZodType<NatsConfig> {
  const rule = NATS_POOL_RULES.servers;
  // Not `byRule`, which would show a URL that has a password in it.
  const servers = z
    .unknown()
    .refine((value) => rule.accepts(value), `must be ${rule.expected}`)
    .meta({ type: ['string', 'array'], description: "The broker's URL, or a list of URLs." }) as z.ZodType<
    string | string[]
  >;
  const tls = z.strictObject({
    caFile: aPath(folder, "The CA certificate that signed the broker's certificate.").optional(),
    certFile: aPath(folder, "This host's client certificate.").optional(),
    keyFile: aPath(folder, 'The private key of the client certificate.').optional(),
    handshakeFirst: z
      .boolean()
      .describe('Starts TLS at once, for a broker configured with handshake_first.')
      .optional(),
  });
  return z
    .strictObject({
      servers,
      key: aSecret(folder, 'The key that all hosts and workers share, from "peerward keygen".'),
      user: someText.describe('The user name for the broker.').optional(),
      pass: aSecret(folder, "That user's password, as a secret.").optional(),
      token: aSecret(folder, 'A token for the broker, as a secret.').optional(),
      creds: aSecret(folder, 'The contents of a NATS .creds file, as a secret.').optional(),
      tls: tls.optional(),
      waitMs: aCount(
        NATS_POOL_RULES.waitMs,
        'How many milliseconds calls wait while no worker is connected. Default 10000.',
      ),
    })
    .describe('Runs calls on "peerward worker" processes, through a NATS broker.');
}
