/**
 * Checks the inputs of both operations, in which every field is required.
 * @module
 */
import { anInteger, isRecord, quote, suggest, type Rule, type Rules } from '../../shared/options.js';

/** The protocol's range for a budget or a size in tokens. */
export const aTokenCount: Rule = anInteger(1, 16_777_216);

/** The mistake is the caller's, so it has no stack: this peer's frames would make it look like a crash. */
export function badInput(message: string): TypeError {
  return Object.defineProperty(new TypeError(message), 'stack', { value: '' });
}

/** Throws unless `value` has exactly the fields of `rules`. `subject` is its path in messages. */
export function checkFields<Fields extends object>(
  value: Fields,
  rules: Rules<Fields>,
  subject: string,
): void {
  if (!isRecord(value)) {
    throw badInput(`${subject} must be an object with the fields ${Object.keys(rules).join(', ')}`);
  }
  for (const field of Object.keys(value)) {
    if (!Object.hasOwn(rules, field)) {
      throw badInput(`${subject}: unknown field ${quote(field)}; ${suggest(field, Object.keys(rules))}`);
    }
    const rule = rules[field as keyof Fields];
    if (!rule.accepts(value[field])) throw badInput(`${subject}: ${field} must be ${rule.expected}`);
  }
  for (const field in rules) {
    if (value[field] === undefined) {
      throw badInput(`${subject}: ${field} is missing; give ${rules[field].expected}`);
    }
  }
}
