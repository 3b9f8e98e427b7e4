/**
 * The `grants` of a peer or of scripts. This checks types alone: each grant checks its values when it is made.
 * @module
 */
import { resolve } from 'node:path';
import { z } from 'zod';
import { BUILT_IN_GRANTS } from '../../grants/built-in.js';
import type { ConfigField, OptionTable } from '../../grants/options.js';
import type { GrantsConfig, ReachConfig } from '../types.js';
import { aPath, aSecret, someText } from './fields.js';

function objectSchema(folder: string, options: OptionTable): z.ZodObject {
  const shape: Record<string, z.ZodType> = {};
  for (const [name, option] of Object.entries(options)) {
    if (!option.config) continue;
    const schema = fieldSchema(folder, option.config);
    shape[option.config.nameInConfig ?? name] = 'default' in option ? schema.optional() : schema;
  }
  return z.strictObject(shape);
}

/**
 * Text is checked as an object with the first field alone, since a union would blur the object's errors. Such an
 * object comes out as text, which a grant may read more freely: an origin given as text may have a path.
 */
function entrySchema(entry: z.ZodObject): z.ZodType {
  const first = Object.keys(entry.shape)[0]!;
  return z
    .unknown()
    .meta({ anyOf: [{ type: 'string' }, z.toJSONSchema(entry, { io: 'input' })] })
    .transform((written) => (typeof written === 'string' ? { [first]: written } : written))
    .pipe(entry)
    .transform((fields) => (Object.keys(fields).length === 1 ? fields[first] : fields));
}

function fieldSchema(folder: string, field: ConfigField): z.ZodType {
  const { description = '' } = field;
  const described = (schema: z.ZodType): z.ZodType => (description ? schema.describe(description) : schema);
  switch (field.type) {
    case 'text':
      return described(someText);
    case 'textOrEmpty':
      return described(z.string());
    case 'integer':
      return described(z.int());
    case 'boolean':
      return described(z.boolean());
    case 'path':
      return aPath(folder, description);
    case 'program':
      return described(someText.transform((name) => (name.includes('/') ? resolve(folder, name) : name)));
    case 'secret':
      return aSecret(folder, description);
    case 'list':
      return described(z.array(fieldSchema(folder, field.of)));
    case 'map':
      return described(z.record(someText, fieldSchema(folder, field.of)));
    case 'object':
      return described(objectSchema(folder, field.fields));
    case 'entries':
      return described(z.array(entrySchema(objectSchema(folder, field.fields))).min(1));
  }
}

function reachSection(folder: string): z.ZodType<Record<string, ReachConfig>> {
  const reach = z.strictObject({
    hosts: z.array(someText).describe('Origins or hosts that it connects to, or * for any.').optional(),
    folders: z.array(aPath(folder, 'A folder.')).describe('Folders that it reads or writes.').optional(),
    commands: z.array(someText).describe('Programs that it runs, or * for any.').optional(),
    secrets: z.array(aSecret(folder, 'A secret.')).describe('Secrets that it uses.').optional(),
  });
  return z
    .record(someText, reach)
    .describe('Tells "peerward graph" what each grant or group in the module can access. {} means nothing.');
}

export function someGrants(folder: string): z.ZodType<GrantsConfig> {
  const module = 'A JavaScript file of yours, run outside the sandbox. Each named export is a grant.';
  const builtIn = BUILT_IN_GRANTS.map(
    ({ name, options, description }) =>
      [name, objectSchema(folder, options).describe(description).optional()] as const,
  );
  return z
    .strictObject({
      module: aPath(folder, module).optional(),
      reach: reachSection(folder).optional(),
      ...Object.fromEntries(builtIn),
    })
    .refine(({ module, reach }) => reach === undefined || module !== undefined, {
      path: ['reach'],
      error: 'describes the grants of a module; add module beside it',
    })
    .describe('What the code may call. Default: nothing.');
}
