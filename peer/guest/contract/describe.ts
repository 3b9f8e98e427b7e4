/**
 * Describes a module's operations. Making a JSON Schema runs the peer's code, so it is done in the sandbox.
 * @module
 */
import { messageOf } from '../../../shared/errors.js';
import { termsOf } from './contract.js';
import type { StandardSchema } from './standard-schema.js';

const { parse, stringify } = JSON;

function describeInput({ '~standard': standard }: StandardSchema): object {
  if (!standard.jsonSchema) return { lacksJsonSchema: true };
  try {
    return {
      inputSchema: parse(stringify(standard.jsonSchema.input({ target: 'draft-2020-12' }))) as unknown,
    };
  } catch (error) {
    return { schemaError: messageOf(error) };
  }
}

export function describe(name: string, operation: object): object {
  const terms = termsOf(operation);
  return { name, description: terms?.description, ...(terms?.input && describeInput(terms.input)) };
}
