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
    .meta({ type: ['string', 'array'], description: 'The broker, or a list of its servers.' }) as z.ZodType<
    string | string[]
  >;
  const tls = z.strictObject({
    caFile: aPath(folder, "The authority of the broker's certificate.").optional(),
    certFile: aPath(folder, "This host's certificate.").optional(),
    keyFile: aPath(folder, "That certificate's key.").optional(),
    handshakeFirst: z
      .boolean()
      .describe('Begins with TLS, for a broker that has handshake_first.')
      .optional(),
  });
  return z
    .strictObject({
      servers,
      key: aSecret(folder, 'Where the cluster\'s key is, from "peerward keygen".'),
      user: someText.describe('A user of the broker.').optional(),
      pass: aSecret(folder, "Where that user's password is.").optional(),
      token: aSecret(folder, "Where the broker's token is.").optional(),
      creds: aSecret(folder, 'Where a NATS .creds file is.').optional(),
      tls: tls.optional(),
      waitMs: aCount(NATS_POOL_RULES.waitMs, 'How long calls wait while there is no worker. Default 10000.'),
    })
    .describe('Runs calls on "peerward worker" processes, through a NATS broker.');
}
