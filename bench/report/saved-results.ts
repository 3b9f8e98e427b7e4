/**
 * Keeps the page's figures in `bench/results.json`, so that some rows can be measured again without the rest.
 * @module
 */
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { replaceFile } from '../../host/support/files/write-file.js';
import { ROWS } from '../rows/index.js';
import type { MeasuredRow, Result, Row } from '../rows/row.js';
import { describeMachine } from './tables.js';

// This code runs from bench/dist.
const FILE = fileURLToPath(new URL('../results.json', import.meta.url));

interface Saved {
  machine: string;
  rows: Record<string, Result[]>;
}

/** The saved figures of every row but `replaced`. The page names one machine, so they must be from this one. */
export async function keptRows(replaced: readonly Row[]): Promise<MeasuredRow[]> {
  const others = ROWS.filter((row) => !replaced.includes(row));
  if (others.length === 0) return [];
  if (!existsSync(FILE))
    throw new Error('There is no bench/results.json yet. Use --write once with no rows named.');
  const { machine, rows } = JSON.parse(await readFile(FILE, 'utf8')) as Saved;
  if (machine !== describeMachine()) {
    throw new Error(
      `The saved figures are from another machine (${machine}). Use --write with no rows named.`,
    );
  }
  const missing = others.filter(({ name }) => !rows[name]).map(({ name }) => name);
  if (missing.length > 0)
    throw new Error(`These rows have no saved figures, so name them too: ${missing.join(' ')}`);
  return others.map((row) => ({ row, results: rows[row.name] ?? [] }));
}

/** Saves the new figures among the kept ones, and gives them all in the page's order. */
export async function saveRows(measured: readonly MeasuredRow[]): Promise<MeasuredRow[]> {
  const kept = await keptRows(measured.map(({ row }) => row));
  const all = [...kept, ...measured].sort(
    (first, second) => ROWS.indexOf(first.row) - ROWS.indexOf(second.row),
  );
  const saved: Saved = {
    machine: describeMachine(),
    rows: Object.fromEntries(all.map(({ row, results }) => [row.name, results])),
  };
  const { format } = await import('prettier');
  await replaceFile(FILE, await format(JSON.stringify(saved, null, 2), { parser: 'json' }));
  return all;
}
