/**
 * Real libraries at work in a process, beside the same code called directly.
 * @module
 */
import { peerProcess, peerShared } from '../contenders/peerward.js';
import { plainNode } from '../contenders/plain-node.js';
import { KIB, markdown, words } from '../inputs.js';
import * as markdownJob from '../jobs/markdown.js';
import * as searchJob from '../jobs/search.js';
import { race } from '../measure/speed.js';
import { cycling } from '../measure/traffic.js';
import { P50, ratio, type Row } from './row.js';

function heavyRow<Input>(
  job: string,
  title: string,
  work: (input: Input) => unknown,
  inputFor: (variant: number) => Input,
): Row {
  return {
    name: `heavy-${job}`,
    title,
    note: "peerward's time includes sending the input and the answer; plain Node's is the function alone.",
    targets: [peerProcess, peerShared].map((peer) => ratio(P50, peer, 'at most', 1.3, plainNode)),
    measure() {
      const cases = cycling((variant) => {
        const input = inputFor(variant);
        return { input, expected: work(input) };
      }, 3);
      return race([peerProcess, peerShared, plainNode], { job, cases, latency: true, roundMs: 500 });
    },
  };
}

function searchInput(variant: number): searchJob.SearchInput {
  return {
    documents: Array.from({ length: 1000 }, (_, id) => ({ id, text: words(variant * 1000 + id, 40) })),
    queries: Array.from({ length: 100 }, (_, query) => words(query * 7919, 3)),
  };
}

export const heavyRows: Row[] = [
  heavyRow('markdown', 'marked on 50 KiB of Markdown', markdownJob.work, (seed) => markdown(seed, 50 * KIB)),
  heavyRow('search', 'MiniSearch: indexing 1,000 documents, then 100 queries', searchJob.work, searchInput),
];
