/**
 * The `jobs` section.
 * @module
 */
import { resolve } from 'node:path';
import { z } from 'zod';
import type { JobsConfig } from '../types.js';
import { aSecret, someText } from './fields.js';

const NOT_A_STORE =
  "must be a folder's path, or { postgres: { env: NAME } } or { postgres: { file: ./path } }; a database's URL is a secret, and must not be written in the config";

/** A URL, or PostgreSQL's other way to write a connection. Taken for a path, it would be quoted in errors. */
const CONNECTION = /:\/\/|\bpassword\s*=/i;

/** It has one message for every mistake, since what was typed may hold a password. */
function aStore(folder: string): z.ZodType<JobsConfig['store']> {
  const path = someText.describe('A folder, relative to this file.').refine((text) => !CONNECTION.test(text));
  const database = z.strictObject({ postgres: aSecret(folder, "The database's URL, as a secret.") });
  const store = z.union([path, database]);
  return z
    .unknown()
    .meta({ anyOf: z.toJSONSchema(store, { io: 'input' }).anyOf, description: 'Where the jobs are kept.' })
    .transform((written, context) => {
      const { data } = store.safeParse(written);
      if (data) return typeof data === 'string' ? resolve(folder, data) : data;
      const message = written === undefined ? `is missing; it ${NOT_A_STORE}` : NOT_A_STORE;
      context.issues.push({ code: 'custom', message, input: written });
      return z.NEVER;
    });
}

export function jobsSection(folder: string): z.ZodType<JobsConfig> {
  return z
    .strictObject({
      store: aStore(folder),
      key: aSecret(folder, 'The key that the application passes to openJobs.').optional(),
    })
    .describe('The application\'s store of durable jobs, for "peerward jobs".');
}
