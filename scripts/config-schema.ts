/**
 * The config's JSON Schema, for editors. It comes from the schema that the reader itself uses.
 * @module
 */
import { z } from 'zod';
import { configSchema } from '../host/config/schema/config.js';

/** Draft 7 is the newest that every common editor reads whole. */
export function configJsonSchema(): string {
  const schema = z.toJSONSchema(configSchema('.'), { io: 'input', target: 'draft-7' });
  return `${JSON.stringify(schema, null, 2)}\n`;
}
