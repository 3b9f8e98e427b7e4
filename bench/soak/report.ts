/**
 * Shows findings in the terminal, and writes them to `docs/soak-results.md`.
 * @module
 */
import { fileURLToPath } from 'node:url';
import type { Isolation } from 'peerward';
import { replaceFile } from '../../host/support/files/write-file.js';
import { describeMachine, formatNumber, targetCells } from '../report/tables.js';
import { tableText } from '../report/terminal.js';
import { PROJECT } from './calls.js';
import type { Figure, Findings, Part } from './part.js';

const PAGE = fileURLToPath(new URL('docs/soak-results.md', PROJECT));

const INTRODUCTION = [
  '# Soak test results',
  'The [soak test](internals/benchmark.md#soak-tests) measures how soon the limits act, and whether memory stays level.',
];

export interface MeasuredPart extends Findings {
  part: Part;
  isolation: Isolation;
}

/** The target, the measured value and the verdict. */
function judged({ name, value, target }: Figure): string[] {
  const shown = formatNumber(Math.round(value * 10) / 10 || 0);
  if (!target) return ['', shown, ''];
  const results = [{ name, figures: { value } }];
  const [, stated = '', , verdict = ''] = targetCells({ metric: 'value', of: name, ...target }, results);
  return [stated, shown, verdict];
}

export function partText({ isolation, figures, faults }: MeasuredPart, seconds: number): string {
  const headings = [`in a ${isolation} (${Math.round(seconds)} s)`, 'target', 'measured', ''];
  const table = [headings, ...figures.map((figure) => [figure.name, ...judged(figure)])];
  return `${[tableText(table, 2), ...faults.map((fault) => `  failed: ${fault}`)].join('\n')}\n`;
}

function pageCell(figure: Figure | undefined): string {
  if (!figure) return '';
  const [target, value = '', verdict] = judged(figure);
  return figure.target ? `${value} (${target}: ${verdict})` : value;
}

/** A column for each kind of isolation. */
function section(part: Part, columns: readonly MeasuredPart[]): string {
  const shown = columns.flatMap(({ figures }) => figures.filter(({ isDetail }) => !isDetail));
  const lines = [...new Set(shown.map(({ name }) => name))].map((name) => [
    name,
    ...columns.map(({ figures }) => pageCell(figures.find((figure) => figure.name === name))),
  ]);
  const headings = ['', ...columns.map(({ isolation }) => `In a ${isolation}`)];
  const table = [headings, headings.map(() => '---'), ...lines].map((cells) => `| ${cells.join(' | ')} |`);
  return `**${part.title}** (\`${part.name}\`). ${part.note}\n\n${table.join('\n')}`;
}

export async function writePage(measured: readonly MeasuredPart[]): Promise<void> {
  const origin = `\`npm run bench:soak -- --write\` generates this page. These figures are from: ${describeMachine()}.`;
  const blocks = [...INTRODUCTION, origin];
  for (const part of new Set(measured.map((result) => result.part))) {
    const columns = measured.filter((result) => result.part === part);
    blocks.push(section(part, columns));
  }
  const { format } = await import('prettier');
  await replaceFile(PAGE, await format(blocks.join('\n\n'), { parser: 'markdown' }));
}
