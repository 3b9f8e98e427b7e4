/**
 * The ten figures at the top of `docs/performance.md`, picked from the benchmark's rows.
 * @module
 */
import { CALLS, type MeasuredRow, P50, P99 } from '../rows/row.js';
import { formatNumber, type Table } from './tables.js';

interface Headline {
  label: string;
  row: string;
  metric: string;
  unit: string;
  /** The name of peerward's result in the row. */
  ours: string;
  /** The other results to show, each with the name that a newcomer would understand. */
  others?: Record<string, string>;
}

const SANDBOXES = { 'isolated-vm': 'isolated-vm', 'quickjs-emscripten': 'quickjs-emscripten', run: 'run' };
const UNSANDBOXED = { piscina: 'a worker pool with no sandbox' };
const PER_SECOND = { metric: CALLS, unit: 'a second' };
const MEDIAN = { metric: P50, unit: 'ms' };

const HEADLINES: Headline[] = [
  {
    label: 'Small calls (256 bytes)',
    row: 'echo-256b',
    ...PER_SECOND,
    ours: 'peerward call',
    others: { ...SANDBOXES, ...UNSANDBOXED },
  },
  { label: 'Time for one small call', row: 'echo-256b', ...MEDIAN, ours: 'peerward call', others: SANDBOXES },
  {
    label: 'Calls with 64 KiB of records',
    row: 'records',
    ...PER_SECOND,
    ours: 'peerward call',
    others: SANDBOXES,
  },
  {
    label: 'Calls that await six grants',
    row: 'grants',
    ...PER_SECOND,
    ours: 'peerward call',
    others: { 'isolated-vm': 'isolated-vm', run: 'run' },
  },
  {
    label: "A model's scripts, with ten tool calls each",
    row: 'agent-script',
    ...PER_SECOND,
    ours: 'peerward codeTool',
    others: { run: 'run' },
  },
  {
    label: 'Rendering 10 KiB of Markdown in a thread',
    row: 'engine-markdown',
    ...MEDIAN,
    ours: 'peerward call',
    others: { 'quickjs-wasi': 'QuickJS alone' },
  },
  {
    label: 'Rendering 50 KiB of Markdown in a process',
    row: 'heavy-markdown',
    ...MEDIAN,
    ours: 'peerward process',
    others: { 'peerward process, shared': 'with shared state', 'plain Node': 'plain Node' },
  },
  {
    label: 'Memory for a plugin that uses five packages',
    row: 'memory',
    metric: 'MB each',
    unit: 'MB',
    ours: 'a plugin with five packages',
    others: { 'the smallest peer': 'a one-line plugin' },
  },
  {
    label: 'A small call while four other tenants loop (99th percentile)',
    row: 'quiet',
    metric: P99,
    unit: 'ms',
    ours: 'beside four spinning peers',
  },
  {
    label: 'From starting Node to the first result',
    row: 'startup',
    metric: 'ms to first result',
    unit: 'ms',
    ours: 'peerward call',
    others: { run: 'run', ...UNSANDBOXED },
  },
];

export function headlineTable(measured: readonly MeasuredRow[]): Table {
  const lines = HEADLINES.map(({ label, row, metric, unit, ours, others = {} }) => {
    const results = measured.find((each) => each.row.name === row)?.results;
    const figureOf = (side: string): string => {
      const value = results?.find(({ name }) => name === side)?.figures?.[metric];
      return value === undefined ? 'not measured' : formatNumber(value);
    };
    const compared = Object.entries(others).map(([side, shown]) => `${shown}: ${figureOf(side)}`);
    return [label, `${figureOf(ours)} ${unit}`, compared.join('; ')];
  });
  return [['What', 'peerward', 'In the same run'], ...lines];
}
