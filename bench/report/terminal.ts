import type { MeasuredRow } from '../rows/row.js';
import { figureTable, type Table, targetCells } from './tables.js';

/** The first `textColumns` are aligned to the left, and the rest to the right. */
export function tableText(table: Table, textColumns = 3): string {
  const widthOf = (column: number): number => Math.max(...table.map((line) => line[column]?.length ?? 0));
  const pad = (cell: string, column: number): string =>
    column < textColumns ? cell.padEnd(widthOf(column)) : cell.padStart(widthOf(column));
  return table.map((line) => `  ${line.map(pad).join('  ')}`.trimEnd()).join('\n');
}

export function rowText({ row, results }: MeasuredRow, seconds: number): string {
  const lines = [`${row.name}: ${row.title} (${Math.round(seconds)} s)`];
  if (row.note) lines.push(`  ${row.note}`);
  lines.push(tableText(figureTable(results), 1));
  for (const { name, error } of results) if (error !== undefined) lines.push(`  ${name} failed: ${error}`);
  if (row.targets.length > 0) {
    lines.push(
      '',
      tableText(
        row.targets.map((target) => targetCells(target, results)),
        2,
      ),
    );
  }
  return `${lines.join('\n')}\n`;
}
