/**
 * Writes `docs/benchmark-results.md` with its chart, and the headline figures between two markers in `docs/performance.md`.
 * @module
 */
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { replaceFile } from '../../host/support/files/write-file.js';
import type { MeasuredRow } from '../rows/row.js';
import { drawChart } from './chart.js';
import { headlineTable } from './headlines.js';
import { describeMachine, figureTable, METHOD, type Table, targetTable } from './tables.js';

const START = '<!-- bench:start -->';
const END = '<!-- bench:end -->';

// This code runs from bench/dist.
const PAGE = fileURLToPath(new URL('../../docs/performance.md', import.meta.url));
const RESULTS = fileURLToPath(new URL('../../docs/benchmark-results.md', import.meta.url));
const CHART = fileURLToPath(new URL('../../docs/benchmark-results.svg', import.meta.url));

function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*_[\]<>|&~]/g, '\\$&');
}

function markdownTable([headings = [], ...lines]: Table, textColumns: number): string {
  const rule = headings.map((_, column) => (column < textColumns ? '---' : '--:'));
  return [headings, rule, ...lines].map((cells) => `| ${cells.map(escapeMarkdown).join(' | ')} |`).join('\n');
}

function section({ row, results }: MeasuredRow): string[] {
  const introduction = `${escapeMarkdown(row.title)}. ${escapeMarkdown(row.note ?? '')}`;
  return [`## ${escapeMarkdown(row.name)}`, introduction, markdownTable(figureTable(results), 1)];
}

/** The text before the figures and after them, markers included. */
async function readSurroundings(): Promise<[string, string]> {
  const page = await readFile(PAGE, 'utf8');
  const start = page.indexOf(START);
  const end = page.indexOf(END, start);
  if (start < 0 || end < 0) {
    throw new Error(`docs/performance.md needs the lines ${START} and ${END} where the figures go`);
  }
  return [page.slice(0, start + START.length), page.slice(end)];
}

/** Lets a page without markers be refused before the run rather than after it. */
export async function checkPage(): Promise<void> {
  await readSurroundings();
}

export async function writePage(measured: readonly MeasuredRow[]): Promise<void> {
  const machine = describeMachine();
  const results = [
    '# Benchmark results',
    `\`npm run bench -- --write\` generates this page. These figures are from: ${escapeMarkdown(machine)}.`,
    '[Performance](performance.md) has the main figures, and [the benchmark](internals/benchmark.md) explains the rows.',
    METHOD.map((line) => `- ${escapeMarkdown(line)}`).join('\n'),
    '![Calls a second, for peerward and its rivals](benchmark-results.svg)',
    '## Targets',
    markdownTable(targetTable(measured), 3),
    ...measured.flatMap(section),
  ];
  const headlines = [markdownTable(headlineTable(measured), 3), `Measured on: ${escapeMarkdown(machine)}.`];
  const { format } = await import('prettier');
  const toText = (blocks: string[]): Promise<string> => format(blocks.join('\n\n'), { parser: 'markdown' });
  const [before, after] = await readSurroundings();
  await replaceFile(CHART, drawChart(measured, machine));
  await replaceFile(RESULTS, await toText(results));
  await replaceFile(PAGE, `${before}\n\n${await toText(headlines)}\n${after}`);
}
