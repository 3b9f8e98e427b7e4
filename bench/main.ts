/**
 * `npm run bench -- [rows] [--write]`. Exits with 1 if a row failed, and 2 for bad usage. A missed target
 * is reported, and is no failure.
 * @module
 */
import { Command } from 'commander';
import { runNode } from './measure/child.js';
import { describeError } from './measure/rounds.js';
import { checkPage, writePage } from './report/page.js';
import { keptRows, saveRows } from './report/saved-results.js';
import { describeMachine, METHOD, targetTable } from './report/tables.js';
import { rowText, tableText } from './report/terminal.js';
import { ROWS } from './rows/index.js';
import type { MeasuredRow, Result, Row } from './rows/row.js';

const ROW_TIMEOUT_MS = 300_000;
const ROW_NAMES = ROWS.map(({ name }) => name).join(', ');

const program: Command = new Command('npm run bench --')
  .argument('[rows...]', `rows, or families such as echo (default: all): ${ROW_NAMES}`)
  .option('--write', 'write the figures to docs/benchmark-results.md, keeping those of other rows')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse();

function rowsNamed(typed: string): Row[] {
  const wanted = typed.toLowerCase();
  const rows = ROWS.filter(({ name }) => name === wanted || name.startsWith(`${wanted}-`));
  if (rows.length === 0) program.error(`There is no row ${JSON.stringify(typed)}. The rows: ${ROW_NAMES}`);
  return rows;
}

async function measure(row: Row): Promise<Result[]> {
  try {
    // isolated-vm needs this flag from Node 20 on. It changes nothing but how Node starts.
    const options = { flags: ['--no-node-snapshot'], timeoutMs: ROW_TIMEOUT_MS };
    return (await runNode<Result[]>('row-process', [row.name], options)).report;
  } catch (error) {
    return [{ name: 'the row', error: describeError(error) }];
  }
}

const { write } = program.opts<{ write?: true }>();
const rows = program.args.length === 0 ? ROWS : [...new Set(program.args.flatMap(rowsNamed))];
// Whatever would stop the writing is found before the run rather than after it.
if (write)
  await Promise.all([checkPage(), keptRows(rows)]).catch((error) => program.error(describeError(error)));

console.log(`${describeMachine()}\n${METHOD.join('\n')}\n`);
const measured: MeasuredRow[] = [];
for (const row of rows) {
  const start = performance.now();
  const results = await measure(row);
  measured.push({ row, results });
  console.log(rowText({ row, results }, (performance.now() - start) / 1000));
}
if (measured.length > 1 && rows.some(({ targets }) => targets.length > 0)) {
  console.log(tableText(targetTable(measured)));
}
if (write) await writePage(await saveRows(measured));

const failed = measured.filter(({ results }) => results.some(({ error }) => error !== undefined));
if (failed.length > 0) {
  console.error(`\nThese rows failed: ${failed.map(({ row }) => row.name).join(', ')}`);
  process.exitCode = 1;
}
