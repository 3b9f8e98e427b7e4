/**
 * Draws the rows that measure calls a second. Each row has its own linear scale, from zero.
 * @module
 */
import { CALLS, type MeasuredRow, type Result } from '../rows/row.js';
import { formatNumber, whyNoFigures } from './tables.js';

const WIDTH = 760;
const MARGIN = 16;
const LINE = 20;
const BAR_LEFT = 170;
const BAR_WIDTH = 500;
const OURS = '#1f6feb';
const RIVALS = '#9aa4af';

function escapeXml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function text(x: number, y: number, content: string, attributes = ''): string {
  return `<text x="${x}" y="${y}"${attributes}>${escapeXml(content)}</text>`;
}

function bar(result: Result, longest: number, y: number): string {
  const label = text(BAR_LEFT - 8, y, result.name, ' text-anchor="end"');
  const value = result.figures?.[CALLS];
  if (value === undefined) return label + text(BAR_LEFT, y, whyNoFigures(result));
  const width = Math.max(1, Math.round((BAR_WIDTH * value) / longest));
  const fill = result.name.includes('peer') ? OURS : RIVALS;
  const shape = `<rect x="${BAR_LEFT}" y="${y - 12}" width="${width}" height="15" fill="${fill}"/>`;
  return label + shape + text(BAR_LEFT + width + 6, y, formatNumber(value));
}

export function drawChart(measured: readonly MeasuredRow[], machine: string): string {
  const title = 'Calls a second (longer is better; each group has its own scale)';
  let y = MARGIN + LINE / 2;
  const parts = [
    text(MARGIN, y, title, ' font-size="16" font-weight="bold"'),
    text(MARGIN, (y += LINE), machine),
  ];
  for (const { row, results } of measured) {
    const longest = Math.max(...results.map(({ figures }) => figures?.[CALLS] ?? 0));
    if (longest === 0) continue;
    parts.push(text(MARGIN, (y += 1.5 * LINE), row.title, ' font-weight="bold"'));
    for (const result of results) parts.push(bar(result, longest, (y += LINE)));
  }
  const height = y + MARGIN;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img" font-family="sans-serif" font-size="13" fill="#1f2328">`,
    `<title>${escapeXml(title)}</title>`,
    '<rect width="100%" height="100%" fill="#ffffff"/>',
    ...parts,
    '</svg>\n',
  ].join('\n');
}
