/**
 * Real libraries at work: in a process beside the same code called directly, and in a thread beside the engine
 * as it is before the rewriting.
 * @module
 */
import type { Contender } from '../contenders/contender.js';
import { peerCall, peerProcess, peerShared } from '../contenders/peerward.js';
import { plainNode } from '../contenders/plain-node.js';
import { plainEngine } from '../contenders/quickjs.js';
import { KIB, markdown, words } from '../inputs.js';
import * as markdownJob from '../jobs/markdown.js';
import * as searchJob from '../jobs/search.js';
import { race } from '../measure/speed.js';
import { type Cases, cycling } from '../measure/traffic.js';
import { P50, ratio, type Row } from './row.js';

interface Comparison extends Pick<Row, 'note' | 'targets'> {
  family: string;
  contenders: Contender[];
}

const IN_PROCESS: Comparison = {
  family: 'heavy',
  contenders: [peerProcess, peerShared, plainNode],
  note: "peerward's time includes sending the input and the answer; plain Node's is the function alone.",
  targets: [peerProcess, peerShared].map((peer) => ratio(P50, peer, 'at most', 1.3, plainNode)),
};

const IN_THREAD: Comparison = {
  family: 'engine',
  contenders: [peerCall, plainEngine],
  note: "quickjs-wasi is peerward's engine without the rewriting. It runs in piscina, and keeps its state between calls.",
  targets: [ratio(P50, peerCall, 'at most', 1.25, plainEngine)],
};

function heavyRow(
  { family, contenders, ...row }: Comparison,
  job: string,
  title: string,
  cases: () => Cases,
): Row {
  return {
    ...row,
    name: `${family}-${job}`,
    title,
    measure: () => race(contenders, { job, cases: cases(), latency: true, roundMs: 500 }),
  };
}

function markdownRow(comparison: Comparison, kib: number): Row {
  return heavyRow(comparison, 'markdown', `marked on ${kib} KiB of Markdown`, () =>
    cycling((seed) => {
      const input = markdown(seed, kib * KIB);
      return { input, expected: markdownJob.work(input) };
    }, 3),
  );
}

function searchRow(comparison: Comparison, documents: number): Row {
  const queries = documents / 10;
  const title = `MiniSearch: indexing ${documents.toLocaleString('en-US')} documents, then ${queries} queries`;
  return heavyRow(comparison, 'search', title, () =>
    cycling((variant) => {
      const input = {
        documents: Array.from({ length: documents }, (_, id) => ({
          id,
          text: words(variant * 1000 + id, 40),
        })),
        queries: Array.from({ length: queries }, (_, query) => words(query * 7919, 3)),
      };
      return { input, expected: searchJob.work(input) };
    }, 3),
  );
}

/** A thread's interpreter gets less work, so that a round still has several calls. */
export const heavyRows: Row[] = [
  markdownRow(IN_PROCESS, 50),
  searchRow(IN_PROCESS, 1000),
  markdownRow(IN_THREAD, 10),
  searchRow(IN_THREAD, 100),
];
