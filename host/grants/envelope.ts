/**
 * Checks a closed object: what a peer passes to a built-in grant, or the options that make one.
 * @module
 */
import { PeerwardError } from '../../shared/errors.js';
import { checkOptions, isRecord, type Rules } from '../../shared/options.js';

/** Throws `ERR_OPTIONS` for an unknown field, a wrong one, or a missing one among `required`. */
export function readEnvelope<Envelope extends object>(
  given: unknown,
  rules: Rules<Envelope>,
  required: readonly (keyof Envelope & string)[],
  subject: string,
): Envelope {
  if (!isRecord(given)) {
    const fields = Object.keys(rules).join(', ');
    throw new PeerwardError('ERR_OPTIONS', `${subject} takes one object, { ${fields} }`);
  }
  checkOptions(given as Envelope, rules, subject);
  const missing = required.find((field) => given[field] === undefined);
  if (missing === undefined) return given as Envelope;
  throw new PeerwardError('ERR_OPTIONS', `${subject} needs ${missing}, which is ${rules[missing].expected}`);
}
