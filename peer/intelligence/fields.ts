/**
 * Checks the inputs of both operations, in which every field is required.
 * @module
 */
import { PeerwardError } from '../../shared/errors.js';
import { anInteger, checkOptions, isRecord, type Rule, type Rules } from '../../shared/options.js';

/** The protocol's range for a budget or a size in tokens. */
export const aTokenCount: Rule = anInteger(1, 16_777_216);

/** Throws `ERR_OPTIONS` unless `value` has exactly the fields of `rules`. `subject` is its path in messages. */
export function checkFields<Fields extends object>(
  value: Fields,
  rules: Rules<Fields>,
  subject: string,
): void {
  if (!isRecord(value)) {
    const fields = Object.keys(rules).join(', ');
    throw new PeerwardError('ERR_OPTIONS', `${subject} must be an object with the fields ${fields}`);
  }
  checkOptions<Fields>(value, rules, subject);
  for (const field in rules) {
    if (value[field] === undefined) {
      throw new PeerwardError(
        'ERR_OPTIONS',
        `${subject}: ${field} is missing; give ${rules[field].expected}`,
      );
    }
  }
}
