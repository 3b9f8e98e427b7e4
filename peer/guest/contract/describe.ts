/**
 * Describes each operation once the top level has run. Making a JSON Schema runs the peer's code, so it is done in the
 * sandbox. Names, grants and texts pass through no built-in that the peer could have patched.
 * @module
 */
import { messageOf } from '../../../shared/errors.js';
import type { PeerSpec } from '../../../shared/worker-messages.js';
import { bare, textOf } from '../intrinsics.js';
import type { StandardSchema } from './standard-schema.js';
import { termsOf, type Terms } from './terms.js';
import { effectOf } from './transforms.js';

const { parse, stringify } = JSON;

interface DescribedSchema {
  jsonSchema?: unknown;
  lacksJsonSchema?: true;
  schemaError?: string;
}

function describeSchema(
  { '~standard': standard }: StandardSchema,
  side: 'input' | 'output',
): DescribedSchema {
  if (!standard.jsonSchema) return { lacksJsonSchema: true };
  try {
    return {
      jsonSchema: parse(stringify(standard.jsonSchema[side]({ target: 'draft-2020-12' }))) as unknown,
    };
  } catch (error) {
    return { schemaError: messageOf(error) };
  }
}

function describeTerms({ input, output, requires, run, ensures }: Terms): object {
  return {
    input: input && bare({ ...describeSchema(input, 'input'), effect: effectOf(input) }),
    output: output && bare({ ...describeSchema(output, 'output'), effect: effectOf(output) }),
    texts: bare({
      requires: requires && textOf(requires),
      run: textOf(run),
      ensures: ensures && textOf(ensures),
    }),
  };
}

/** An operation with no contract is its name alone. */
export function describe(name: string, operation: object, detail: PeerSpec['describes']): string | object {
  const terms = termsOf(operation);
  if (!terms) return name;
  const { grants, description, input } = terms;
  if (detail === undefined) return bare({ name, grants });
  if (detail === 'terms') return bare({ name, grants, description, ...describeTerms(terms) });
  return bare({ name, description, input: input && bare(describeSchema(input, 'input')) });
}
