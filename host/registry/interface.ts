/**
 * Reads what a bundle's operations promise, by running its top level with a given seed and clock.
 * The answer is written in the sandbox, so each field is checked.
 * @module
 */
import type { ContractTexts, SchemaEffect } from '../../shared/contract-texts.js';
import { PeerwardError } from '../../shared/errors.js';
import { isRecord, quote } from '../../shared/options.js';
import { boundReason } from '../../shared/reason.js';
import type { Fault } from '../../shared/worker-messages.js';
import { fitsSchemaLimits, MAX_DESCRIPTION_BYTES, SCHEMA_LIMITS } from '../core/api/descriptions.js';
import { readOperations } from '../core/loading/operations.js';
import { detailOf } from '../core/call/thrown.js';
import type { Dispatcher } from '../core/scheduling/dispatcher.js';
import { FrozenPeer } from './sandbox.js';

export type JsonValue = string | number | boolean | null | JsonValue[] | { [key: string]: JsonValue };

export interface ContractTerms {
  description?: string;
  /** Sorted, and empty if it declares none. */
  grants: string[];
  /** Each is absent if there is no schema, or it gives no JSON Schema. */
  inputSchema?: JsonValue;
  outputSchema?: JsonValue;
  texts: ContractTexts;
  /** Set if a schema may change a value, so that no proof would be about the call that the author wrote. */
  outsideTheory?: { reason: string; mend: string };
}

export interface OperationTerms {
  name: string;
  contract?: ContractTerms;
}

type Said = Record<string, unknown>;

/** Well above a host's defaults, since this load also keeps the source and makes JSON Schemas. */
const SIZE_LIMITS = { memoryMb: 256, grantCalls: 0, logBytes: 0 };
const MAX_LOAD_MS = 10_000;

const EFFECTS: Record<Exclude<SchemaEffect, 'none'>, { deed: string; mend: string }> = {
  transforms: { deed: 'transforms its value', mend: 'move the transform into run' },
  defaults: { deed: 'has defaults', mend: 'remove the defaults, and have callers pass every field' },
  unknown: {
    deed: 'may change its value',
    mend: 'use plain zod 4 types, or leave the schema out and state the types in requires',
  },
};

function loadError(fault: Fault): PeerwardError {
  const thrown = detailOf(fault);
  const summary =
    thrown && [thrown.name, thrown.message].filter((part) => typeof part === 'string').join(': ');
  return new PeerwardError(
    'ERR_LOAD',
    `the top level failed: ${fault.message || summary || 'it threw something unreadable'}`,
  );
}

function unreadable(name: string): PeerwardError {
  return new PeerwardError(
    'ERR_LOAD',
    `the contract of ${quote(name)} cannot be read; make it with contract()`,
  );
}

function readTexts(name: string, said: unknown): ContractTexts {
  const { requires, run, ensures } = isRecord(said) ? said : ({} as Said);
  const areClausesText = [requires, ensures].every((text) => text === undefined || typeof text === 'string');
  if (typeof run !== 'string' || !areClausesText) throw unreadable(name);
  return {
    ...(typeof requires === 'string' && { requires }),
    run,
    ...(typeof ensures === 'string' && { ensures }),
  };
}

function readSchema(name: string, said: unknown): JsonValue | undefined {
  if (!isRecord(said) || !isRecord(said.jsonSchema)) return undefined;
  if (fitsSchemaLimits(said.jsonSchema)) return said.jsonSchema as JsonValue;
  throw new PeerwardError(
    'ERR_LOAD',
    `a JSON Schema of ${quote(name)} has more than ${SCHEMA_LIMITS}; make it simpler`,
  );
}

function readEffect(side: 'input' | 'output', said: unknown): ContractTerms['outsideTheory'] {
  if (said === undefined) return undefined;
  const effect = isRecord(said) ? said.effect : undefined;
  if (effect === 'none') return undefined;
  const { deed, mend } = EFFECTS[effect === 'transforms' || effect === 'defaults' ? effect : 'unknown'];
  return { reason: `the ${side} schema ${deed}`, mend };
}

function readContract(name: string, said: Said, grants: Iterable<string>): ContractTerms {
  const { description, input, output } = said;
  const inputSchema = readSchema(name, input);
  const outputSchema = readSchema(name, output);
  const outsideTheory = readEffect('input', input) ?? readEffect('output', output);
  return {
    ...(typeof description === 'string' && { description: boundReason(description, MAX_DESCRIPTION_BYTES) }),
    grants: [...grants].sort(),
    ...(inputSchema !== undefined && { inputSchema }),
    ...(outputSchema !== undefined && { outputSchema }),
    texts: readTexts(name, said.texts),
    ...(outsideTheory && { outsideTheory }),
  };
}

function readTerms(listed: unknown[]): OperationTerms[] {
  const grantsByName = readOperations(listed);
  const contracts = new Map(listed.filter(isRecord).map((said) => [said.name, said]));
  return [...grantsByName.keys()].sort().map((name) => {
    const said = contracts.get(name);
    return said ? { name, contract: readContract(name, said, grantsByName.get(name) ?? []) } : { name };
  });
}

/** Sorted by name, in UTF-16 code units. Throws `ERR_LOAD` if the top level fails. */
export async function readInterface(worker: Dispatcher, bundle: string): Promise<OperationTerms[]> {
  using peer = new FrozenPeer(worker, bundle, { limits: SIZE_LIMITS, describes: 'terms' });
  const { fault } = await peer.runTopLevel(MAX_LOAD_MS);
  if (fault) throw loadError(fault);
  return readTerms(peer.operations);
}
