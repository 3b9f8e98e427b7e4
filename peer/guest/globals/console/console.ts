/**
 * A peer's `console`. Groups, counters and stopwatches belong to a run, so no call sees another's.
 * @module
 */
import type { LogEntry } from '../../../../shared/receipt.js';
import type { GuestContext } from '../../guest-context.js';

/** Does what Node's `util.format` does with these arguments. */
export type Format = (values: unknown[]) => string;

/** Does what Node's `util.inspect` does. */
export type InspectValue = (value: unknown, options: object) => string;

type Level = LogEntry['level'];
type Method = (...values: unknown[]) => void;

const INDENT = '  ';

/** Deeper groups are not indented further, or indenting could multiply a message's size without end. */
const MAX_INDENTS = 32;

class RunConsole {
  /** Set once the run's log budget is used up. From then on nothing is formatted. */
  isSpent = false;
  depth = 0;
  readonly counts = new Map<string, number>();
  readonly startTimes = new Map<string, number>();

  constructor(
    readonly run: GuestContext,
    readonly format: Format,
    readonly inspect: InspectValue,
  ) {}

  write(level: Level, values: unknown[]): void {
    let text = this.format(values);
    if (this.depth > 0) {
      const indent = INDENT.repeat(Math.min(this.depth, MAX_INDENTS));
      text = indent + text.replaceAll('\n', `\n${indent}`);
    }
    this.isSpent = !this.run.bridge.log(level, text);
  }

  writeElapsed(label: string, extras: unknown[]): void {
    const startedAt = this.startTimes.get(label);
    if (startedAt === undefined) this.write('warn', [`No such label '${label}' for console.time()`]);
    else this.write('log', ['%s: %dms', label, this.run.bridge.now() - startedAt, ...extras]);
  }
}

function labelOf(values: unknown[]): string {
  const [label = 'default'] = values;
  return String(label);
}

function group(out: RunConsole, values: unknown[]): void {
  if (values.length > 0) out.write('log', values);
  out.depth++;
}

/** Copies the rows of `console.table`, keeping only the named columns. Node ignores the columns of a `Map` or a `Set`. */
function withColumns(rows: unknown, columns: unknown): unknown {
  if (!Array.isArray(columns) || typeof rows !== 'object' || rows === null) return rows;
  if (rows instanceof Map || rows instanceof Set) return rows;
  const pick = (row: unknown): unknown => {
    if (typeof row !== 'object' || row === null) return row;
    const present = (columns as string[]).filter((column) => Object.hasOwn(row, column));
    return Object.fromEntries(present.map((column) => [column, Reflect.get(row, column)]));
  };
  if (Array.isArray(rows)) return rows.map(pick);
  return Object.fromEntries(Object.entries(rows).map(([key, row]) => [key, pick(row)]));
}

const METHODS: Record<string, (out: RunConsole, values: unknown[]) => void> = {
  log: (out, values) => out.write('log', values),
  info: (out, values) => out.write('info', values),
  warn: (out, values) => out.write('warn', values),
  error: (out, values) => out.write('error', values),
  debug: (out, values) => out.write('debug', values),
  dir: (out, [value, options]) =>
    out.write('log', [out.inspect(value, { customInspect: false, ...(options as object) })]),
  table: (out, [rows, columns]) => out.write('log', [withColumns(rows, columns)]),
  trace: (out, values) => out.write('error', [values.length > 0 ? `Trace: ${out.format(values)}` : 'Trace']),
  assert(out, [holds, ...values]) {
    if (holds) return;
    out.write('warn', [values.length > 0 ? `Assertion failed: ${out.format(values)}` : 'Assertion failed']);
  },
  group,
  groupCollapsed: group,
  groupEnd(out) {
    if (out.depth > 0) out.depth--;
  },
  count(out, values) {
    const label = labelOf(values);
    const count = (out.counts.get(label) ?? 0) + 1;
    out.counts.set(label, count);
    out.write('log', [`${label}: ${count}`]);
  },
  countReset: (out, values) => out.counts.delete(labelOf(values)),
  time(out, values) {
    const label = labelOf(values);
    if (!out.startTimes.has(label)) out.startTimes.set(label, out.run.bridge.now());
  },
  timeLog: (out, values) => out.writeElapsed(labelOf(values), values.slice(1)),
  timeEnd(out, values) {
    out.writeElapsed(labelOf(values), []);
    out.startTimes.delete(labelOf(values));
  },
  clear: () => undefined,
};

export function createConsole(
  currentRun: () => GuestContext | undefined,
  format: Format,
  inspect: InspectValue,
): Record<string, Method> {
  const consoles = new WeakMap<GuestContext, RunConsole>();
  const methods: Record<string, Method> = {};
  for (const [name, method] of Object.entries(METHODS)) {
    methods[name] = (...values) => {
      const run = currentRun();
      if (!run) return;
      let out = consoles.get(run);
      if (!out) consoles.set(run, (out = new RunConsole(run, format, inspect)));
      if (!out.isSpent) method(out, values);
    };
  }
  methods.Console = function () {
    throw new Error('console.Console is not available in a peer; use console itself, or util.format');
  };
  return methods;
}
