/**
 * Turns results into cells of text, for the terminal and the page alike.
 * @module
 */
import { availableParallelism, cpus, totalmem } from 'node:os';
import { WORKERS } from '../contenders/contender.js';
import { LONG_ROUNDS, ROUNDS } from '../measure/rounds.js';
import type { MeasuredRow, Result, Target } from '../rows/row.js';

/** Its first line holds the headings. */
export type Table = string[][];

export const METHOD = [
  `Each side has ${WORKERS} workers. Figures are medians of ${ROUNDS} interleaved rounds, after a warm-up of three seconds, and every answer is checked.`,
  `The streams, ledger-size, largest and graph rows have ${LONG_ROUNDS} rounds, each in a new process.`,
  'Latency is measured with one call in flight; p99 is taken over the timed calls of all rounds.',
  "Frames are timed on the host's side: requests are sealed beforehand, and replies are opened and checked afterwards.",
  `The run package has no queue, so it has ${WORKERS} calls in flight. isolated-vm and quickjs-emscripten make a new context for each call.`,
];

const HOLDS: Record<Target['is'], (value: number, bound: number) => boolean> = {
  'at least': (value, bound) => value >= bound,
  above: (value, bound) => value > bound,
  'at most': (value, bound) => value <= bound,
  under: (value, bound) => value < bound,
};

export function describeMachine(): string {
  const processor = `${cpus()[0]?.model.trim() ?? 'Unknown processor'}, ${availableParallelism()} cores`;
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${processor}, ${memory}, ${process.platform} ${process.arch}, Node ${process.versions.node}`;
}

export function formatNumber(value: number): string {
  return value.toLocaleString(
    'en-US',
    value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
}

export function whyNoFigures(result: Result | undefined): string {
  return result?.absent ? 'not installed' : 'failed';
}

export function figureTable(results: readonly Result[]): Table {
  const metrics = [...new Set(results.flatMap(({ figures }) => Object.keys(figures ?? {})))];
  const [subject] = results;
  const [lead = 'result'] = metrics;
  const subjectValue = subject?.figures?.[lead];

  function line(result: Result): string[] {
    if (!result.figures) return [result.name, whyNoFigures(result)];
    const values = metrics.map((metric) => result.figures?.[metric]);
    const compared = result !== subject && subjectValue !== undefined;
    values.push(compared ? subjectValue / (result.figures[lead] ?? NaN) : undefined);
    return [result.name, ...values.map((value) => (value === undefined ? '' : formatNumber(value)))];
  }

  const comparison = results.length > 1 ? [`${lead}: ${subject?.name} ÷ this`] : [];
  const headings = ['', lead, ...metrics.slice(1), ...comparison];
  return [headings, ...results.map(line).map((cells) => headings.map((_, column) => cells[column] ?? ''))];
}

/** What the target is about, its bound, the measured value, and the verdict. */
export function targetCells({ metric, of, to, is, bound }: Target, results: readonly Result[]): string[] {
  const stated = [`${metric}: ${to === undefined ? of : `${of} ÷ ${to}`}`, `${is} ${bound}`];
  const values: number[] = [];
  for (const side of to === undefined ? [of] : [of, to]) {
    const result = results.find(({ name }) => name === side);
    const value = result?.figures?.[metric];
    if (value === undefined) return [...stated, whyNoFigures(result), 'not measured'];
    values.push(value);
  }
  const measured = values.reduce((dividend, divisor) => dividend / divisor);
  const looksEqual = measured !== bound && formatNumber(measured) === formatNumber(bound);
  return [
    ...stated,
    looksEqual ? measured.toPrecision(5) : formatNumber(measured),
    HOLDS[is](measured, bound) ? 'met' : 'missed',
  ];
}

export function targetTable(measured: readonly MeasuredRow[]): Table {
  const lines = measured.flatMap(({ row, results }) =>
    row.targets.map((target) => [row.name, ...targetCells(target, results)]),
  );
  return [['row', 'figure', 'target', 'measured', 'verdict'], ...lines];
}
