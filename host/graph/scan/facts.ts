/**
 * Nodes and edges from any other tool, as NDJSON. The user chose these files, so a mistake in one is an error.
 * @module
 */
import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { z } from 'zod';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import { isRecord } from '../../../shared/options.js';
import { errorAt, showFile, type Problem } from '../../support/documents/problems.js';
import { checkValue } from '../../support/documents/schemas.js';
import { EDGE, LABELS, NODE } from '../model/schema.js';
import type { Place } from '../model/types.js';
import type { Scan } from './scan.js';

const FACTS_VERSION = 1;

const version = z
  .literal(FACTS_VERSION, {
    error: `must be the number ${FACTS_VERSION}; a later format needs a later peerward`,
  })
  .optional();

const NODE_FACT = NODE.omit({ permits: true }).extend({
  type: z.literal('node'),
  version,
  labels: LABELS.optional(),
});
const EDGE_FACT = EDGE.extend({ type: z.literal('edge'), version });

/** One character for each byte. A line that is too long is given as far as it was read, and is the last. */
async function* linesOf(path: string, maxBytes: number): AsyncGenerator<string> {
  let rest = '';
  try {
    for await (const chunk of createReadStream(path, 'latin1') as AsyncIterable<string>) {
      const lines = chunk.split('\n');
      lines[0] = rest + lines[0]!;
      rest = lines.pop()!;
      yield* lines;
      if (rest.length > maxBytes) break;
    }
  } catch (cause) {
    throw new PeerwardError('ERR_OPTIONS', `cannot read the facts in ${showFile(path)}: ${messageOf(cause)}`);
  }
  yield rest;
}

function addFact(scan: Scan, text: string, at: Place): Problem | undefined {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return { path: [], problem: 'this is not JSON; put one whole object on each line' };
  }
  if (!isRecord(value) || (value.type !== 'node' && value.type !== 'edge')) {
    return { path: [], problem: 'a fact must be an object whose "type" is "node" or "edge"' };
  }
  const checked = value.type === 'node' ? checkValue(value, NODE_FACT) : checkValue(value, EDGE_FACT);
  if ('problems' in checked) return checked.problems[0];
  const fact = checked.value;
  if (fact.type === 'edge') {
    scan.link(fact.from, fact.relation, fact.to, fact.state, fact.at ?? at);
  } else {
    scan.graph.node(fact.id, fact.labels, fact.at ?? at);
    scan.notice(fact.id, fact.at ?? at);
  }
  return undefined;
}

/** A file outside the folder is cited by its base name, so that a snapshot does not reveal the machine's paths. */
async function nameOf({ folder, outsideFiles }: Scan, path: string): Promise<string> {
  const real = await realpath(path).catch(() => undefined);
  if (real !== undefined && folder.mayRead(real)) return folder.nameOf(real);
  outsideFiles.set(basename(path), real ?? resolve(path));
  return basename(path);
}

export async function addFacts(scan: Scan, paths: readonly string[]): Promise<void> {
  const { fileBytes, facts } = scan.limits;
  let factsLeft = facts;
  for (const path of paths) {
    const file = await nameOf(scan, path);
    let line = 0;
    const refuse = (problem: Problem): PeerwardError => errorAt({ file: path, line, column: 1 }, problem);
    for await (const raw of linesOf(path, fileBytes)) {
      line++;
      if (raw.length > fileBytes)
        throw refuse({ path: [], problem: `the line has more than ${fileBytes} bytes` });
      const bytes = Buffer.from(raw, 'latin1');
      if (!isUtf8(bytes)) throw refuse({ path: [], problem: 'this is not UTF-8 text; save it as UTF-8' });
      // A byte order mark and CR count as white space.
      const text = bytes.toString().trim();
      if (text === '') continue;
      if (--factsLeft < 0) return scan.graph.reached('facts');
      const problem = addFact(scan, text, { file, line });
      if (problem) throw refuse(problem);
    }
  }
}
