/**
 * A snapshot as text: RFC 8785 JSON, with its own hash in it.
 * @module
 */
import { createHash } from 'node:crypto';
import { z } from 'zod';
import { canonicalJson } from '../../support/canonical-json.js';
import { PeerwardError } from '../../../shared/errors.js';
import { isRecord, quote } from '../../../shared/options.js';
import type { Limits } from './limits.js';
import { compareDiagnostics, compareEdges, compareNodes, compareText } from './order.js';
import { DIAGNOSTIC, EDGE, MAX_DIAGNOSTICS, NODE, REPOSITORY_PATH } from './schema.js';
import { SNAPSHOT_VERSION, type Snapshot } from './types.js';

/** Written at once. The whole of a large graph would need several times its size. */
const ITEMS_AT_ONCE = 2000;

const aList = z.custom<unknown[]>(Array.isArray, 'must be a list');

const OUTLINE = z.strictObject({
  version: z.literal([1, SNAPSHOT_VERSION]),
  complete: z.boolean(),
  diagnostics: aList,
  nodes: aList,
  edges: aList,
  hash: z.string(),
  repositoryPaths: aList.optional(),
});

function* piecesOf(fields: object): Generator<string> {
  for (const [index, name] of Object.keys(fields).sort().entries()) {
    const value = fields[name as keyof object] as unknown;
    yield `${index === 0 ? '{' : ','}"${name}":`;
    if (!Array.isArray(value)) {
      yield canonicalJson(value);
      continue;
    }
    yield '[';
    for (let start = 0; start < value.length; start += ITEMS_AT_ONCE) {
      yield (start === 0 ? '' : ',') + canonicalJson(value.slice(start, start + ITEMS_AT_ONCE)).slice(1, -1);
    }
    yield ']';
  }
  yield '}';
}

export function sealSnapshot({
  version = SNAPSHOT_VERSION,
  diagnostics,
  nodes,
  edges,
}: Pick<Snapshot, 'diagnostics' | 'nodes' | 'edges'> & { version?: Snapshot['version'] }): Snapshot {
  const complete = !diagnostics.some(({ incomplete }) => incomplete);
  const content = { version, complete, diagnostics, nodes, edges };
  const hasher = createHash('sha256');
  for (const piece of piecesOf(content)) hasher.update(piece);
  return { ...content, hash: `sha256:${hasher.digest('hex')}` };
}

export function snapshotText(snapshot: Snapshot): string {
  return [...piecesOf(snapshot)].join('');
}

function problemIn(schema: z.ZodType, value: unknown, where: string): string | undefined {
  const [issue] = schema.safeParse(value).error?.issues ?? [];
  return issue && `${[where, ...issue.path].join('.')}: ${issue.message}`;
}

function problemInList<Item>(
  name: string,
  items: unknown[],
  most: number,
  schema: z.ZodType<Item>,
  compare: (first: Item, second: Item) => number,
): string | undefined {
  if (items.length > most) return `it has more than ${most} ${name}; raise that with --limit`;
  for (const [index, item] of items.entries()) {
    const problem = problemIn(schema, item, `${name}[${index}]`);
    if (problem) return problem;
    const order = index === 0 ? -1 : compare(items[index - 1] as Item, item as Item);
    if (order >= 0) return `${name}[${index}] is ${order === 0 ? 'a duplicate' : 'out of order'}`;
  }
  return undefined;
}

function problemInRepositoryPaths({ repositoryPaths = [] }: Snapshot, limits: Limits): string | undefined {
  const most = limits.nodes + limits.edges;
  return problemInList('repositoryPaths', repositoryPaths, most, REPOSITORY_PATH, (first, second) =>
    compareText(first.file, second.file),
  );
}

function problemInGraph(snapshot: Snapshot): string | undefined {
  const ids = new Set(snapshot.nodes.map(({ id }) => id));
  const dangling = snapshot.edges.find(({ from, to }) => !ids.has(from) || !ids.has(to));
  if (dangling)
    return `the edge from ${quote(dangling.from)} to ${quote(dangling.to)} dangles: one of those nodes is missing`;
  const { hash, complete } = sealSnapshot(snapshot);
  return hash === snapshot.hash && complete === snapshot.complete
    ? undefined
    : 'its hash is wrong, so it was edited or damaged; scan again';
}

function problemInSnapshot(value: unknown, limits: Limits): string | undefined {
  if (isRecord(value) && typeof value.version === 'number' && value.version > SNAPSHOT_VERSION) {
    return `it has version ${value.version} of the format, which needs a later peerward`;
  }
  const snapshot = value as Snapshot;
  return (
    problemIn(OUTLINE, value, 'snapshot') ??
    problemInList('diagnostics', snapshot.diagnostics, MAX_DIAGNOSTICS, DIAGNOSTIC, compareDiagnostics) ??
    problemInList('nodes', snapshot.nodes, limits.nodes, NODE, compareNodes) ??
    problemInList('edges', snapshot.edges, limits.edges, EDGE, compareEdges) ??
    problemInRepositoryPaths(snapshot, limits) ??
    problemInGraph(snapshot)
  );
}

/** White space and the order of fields may differ from what was written. `subject` names it in messages. */
export function parseSnapshot(text: string, limits: Limits, subject: string): Snapshot {
  const refuse = (problem: string): PeerwardError =>
    new PeerwardError(
      'ERR_OPTIONS',
      `${subject} is not a valid snapshot from "peerward graph scan": ${problem}`,
    );
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw refuse('it is not JSON, or is cut short');
  }
  const problem = problemInSnapshot(value, limits);
  if (problem) throw refuse(problem);
  return value as Snapshot;
}
