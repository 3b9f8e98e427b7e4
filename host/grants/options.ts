/**
 * Checks the options that make a built-in grant, and the objects that a peer passes to one.
 * @module
 */
import { PeerwardError } from '../../shared/errors.js';
import { checkOptions, isRecord, type Rule, type Rules } from '../../shared/options.js';

/** How an option is written in a config. It is plain data, so that the grants do not load zod. */
export type ConfigField = { description?: string; nameInConfig?: string } & (
  | { type: 'text' | 'textOrEmpty' | 'integer' | 'boolean' | 'path' | 'program' | 'secret' }
  | { type: 'list' | 'map'; of: ConfigField }
  // `entries` is a list of objects, in which text is short for an object with only the first field.
  | { type: 'object' | 'entries'; fields: OptionTable }
);

interface Option<Value> extends Rule {
  /** An option without this property is required. */
  default?: Value;
  /** Absent if a config cannot set the option. */
  config?: ConfigField;
}

export type OptionTable<Options = Record<string, unknown>> = {
  [Name in keyof Required<Options>]: Option<Options[Name]>;
};

export const TEXT: ConfigField = { type: 'text' };
export const ANY_TEXT: ConfigField = { type: 'textOrEmpty' };

export function listOf(item: ConfigField, description: string): ConfigField {
  return { type: 'list', of: item, description };
}

export function mapOf(value: ConfigField, description: string): ConfigField {
  return { type: 'map', of: value, description };
}

/** An option with a default. For a whole number or a boolean, `config` may be just the description. */
export function optional<Value>(rule: Rule, value: Value, config?: ConfigField | string): Option<Value> {
  if (typeof config !== 'string') return { ...rule, default: value, config };
  const type = typeof value === 'boolean' ? 'boolean' : 'integer';
  return { ...rule, default: value, config: { type, description: config } };
}

/** Throws `ERR_OPTIONS` for an unknown field, a wrong one, or a missing one among `required`. */
export function readFields<Fields extends object>(
  given: unknown,
  rules: Rules<Fields>,
  required: readonly (keyof Fields & string)[],
  subject: string,
): Fields {
  if (!isRecord(given)) {
    const fields = Object.keys(rules).join(', ');
    throw new PeerwardError('ERR_OPTIONS', `${subject} takes one object, { ${fields} }`);
  }
  checkOptions(given as Fields, rules, subject);
  const missing = required.find((field) => given[field] === undefined);
  if (missing === undefined) return given as Fields;
  throw new PeerwardError('ERR_OPTIONS', `${subject} needs ${missing}, which is ${rules[missing].expected}`);
}

export function withDefaults<Options extends object>(given: Options, table: OptionTable): Required<Options> {
  const values = Object.entries(table).map(([name, option]) => [
    name,
    given[name as keyof Options] ?? option.default,
  ]);
  return Object.fromEntries(values) as Required<Options>;
}

/** Checks options against their table, and fills in the defaults. */
export function readOptions<Options extends object>(
  given: unknown,
  table: OptionTable<Options>,
  subject: string,
): Options {
  const names = Object.keys(table) as (keyof Options & string)[];
  const required = names.filter((name) => !('default' in table[name]));
  return withDefaults(readFields<Options>(given, table, required, subject), table);
}
