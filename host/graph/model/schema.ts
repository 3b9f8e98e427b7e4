/**
 * The shape of each part of a graph, for snapshots and for facts. Unknown fields are refused.
 * @module
 */
import { z } from 'zod';
import {
  EDGE_STATES,
  MAX_TEXT_LENGTH,
  NODE_KINDS,
  PERMIT_KINDS,
  type Diagnostic,
  type GraphEdge,
  type GraphNode,
  type RepositoryPath,
} from './types.js';

export const MAX_LABELS = 32;
export const MAX_DIAGNOSTICS = 1000;

const ID_START = new RegExp(`^(?:${NODE_KINDS.join('|')}):.`, 's');
const WORD = /^[a-z][a-zA-Z\d-]{0,63}$/;

/** RFC 8785 has no form for a lone surrogate. */
function isText(value: unknown): value is string {
  return typeof value === 'string' && value.length <= MAX_TEXT_LENGTH && value.isWellFormed();
}

function isNodeId(value: unknown): value is string {
  return isText(value) && ID_START.test(value);
}

const aText = z.custom<string>(isText, `must be text of at most ${MAX_TEXT_LENGTH} characters`);
const anId = z.custom<string>(isNodeId, `must be kind:name, with a kind among ${NODE_KINDS.join(', ')}`);
const aWord = z.string().regex(WORD, 'must be a short word that starts in lower case');

const PLACE = z.strictObject({ file: aText, line: z.int().positive() });

export const LABELS = z
  .record(aWord, aText)
  .refine((labels) => Object.keys(labels).length <= MAX_LABELS, `must have at most ${MAX_LABELS} labels`);

const PERMIT = z.strictObject({ kind: z.enum(PERMIT_KINDS), name: aText, scope: z.array(aText), at: PLACE });

export const NODE = z.strictObject({
  id: anId,
  labels: LABELS,
  permits: z.array(PERMIT).optional(),
  at: PLACE.optional(),
}) satisfies z.ZodType<GraphNode>;

export const EDGE = z.strictObject({
  from: anId,
  to: anId,
  relation: aWord,
  state: z.enum(EDGE_STATES),
  at: PLACE.optional(),
}) satisfies z.ZodType<GraphEdge>;

function staysInRepository(path: string): boolean {
  return path.isWellFormed() && path.split('/').every((part) => part !== '' && part !== '..');
}

export const REPOSITORY_PATH = z.strictObject({
  file: aText,
  path: z.string().refine(staysInRepository, "must be a path from the repository's root").nullable(),
}) satisfies z.ZodType<RepositoryPath>;

export const DIAGNOSTIC = z.strictObject({
  message: aText,
  incomplete: z.boolean(),
  at: PLACE.optional(),
}) satisfies z.ZodType<Diagnostic>;
