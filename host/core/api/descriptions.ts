/**
 * Asks a peer what its contracts say. The answer is written in the sandbox, so each field is checked.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { isRecord } from '../../../shared/options.js';
import { boundReason } from '../../../shared/reason.js';
import { PeerHandle } from './peer-handle.js';
import { runTopLevel } from '../call/top-level.js';

export interface OperationDescription {
  name: string;
  description?: string;
  inputSchema?: Record<string, unknown>;
  /** Set when the contract has an input schema that gave no JSON Schema: why, and how to mend it. */
  schemaWarning?: string;
}

/** Both end up in a model's context, where much less would already be too much. */
export const MAX_DESCRIPTION_BYTES = 16 * 1024;
const MAX_SCHEMA_LENGTH = 256 * 1024;

/** Whoever copies or writes a schema recurses this deep. */
const MAX_SCHEMA_DEPTH = 128;

export const SCHEMA_LIMITS = `${MAX_SCHEMA_LENGTH} characters or ${MAX_SCHEMA_DEPTH} levels`;

const LACKS_JSON_SCHEMA =
  'its schema does not offer Standard JSON Schema; use zod (not zod/mini) or ArkType, ' +
  "or wrap a Valibot schema in toStandardJsonSchema() from '@valibot/to-json-schema'";

function isWithinDepth(value: unknown, depthLeft: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return depthLeft > 0 && Object.values(value).every((member) => isWithinDepth(member, depthLeft - 1));
}

export function fitsSchemaLimits(schema: object): boolean {
  return isWithinDepth(schema, MAX_SCHEMA_DEPTH) && JSON.stringify(schema).length <= MAX_SCHEMA_LENGTH;
}

function readSchema(said: Record<string, unknown>): Omit<OperationDescription, 'name'> {
  const { jsonSchema: inputSchema, schemaError, lacksJsonSchema } = said;
  if (lacksJsonSchema) return { schemaWarning: LACKS_JSON_SCHEMA };
  if (typeof schemaError === 'string') {
    const cause = boundReason(schemaError);
    return { schemaWarning: `its schema has no JSON Schema (${cause}); use only types that JSON has` };
  }
  if (!isRecord(inputSchema)) return {};
  if (fitsSchemaLimits(inputSchema)) return { inputSchema };
  return { schemaWarning: `its JSON Schema has more than ${SCHEMA_LIMITS}; make it simpler` };
}

function readDescription(name: string, said: Record<string, unknown> = {}): OperationDescription {
  const { description, input } = said;
  return {
    name,
    ...(typeof description === 'string' && { description: boundReason(description, MAX_DESCRIPTION_BYTES) }),
    ...(isRecord(input) && readSchema(input)),
  };
}

/** Runs the top level once more, in a load that is thrown away, so that no call's snapshot holds the schemas. */
export async function describeOperations(peer: unknown): Promise<OperationDescription[]> {
  const loaded = PeerHandle.loadedOf(peer);
  if (!loaded) throw new PeerwardError('ERR_OPTIONS', 'only a peer from host.load can be described');
  const twin = loaded.loadAgain();
  twin.spec.describes = 'inputs';
  try {
    const said = (await runTopLevel(twin, twin.policy.timeLimits())).filter(isRecord);
    const byName = new Map(said.map((entry) => [entry.name, entry]));
    return loaded.policy.operations.map((name) => readDescription(name, byName.get(name)));
  } finally {
    await twin.close();
  }
}
