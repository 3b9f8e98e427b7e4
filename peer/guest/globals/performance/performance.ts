/**
 * `performance`, which reads the run's clock, and keeps the marks and measures that the peer makes.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import { domException, load, scope, setScope } from '../web-idl/neighbours.js';
import { defineInterface, illegalConstructor, requireArguments, toText } from '../web-idl/web-idl.js';

interface Entry {
  name: string;
  entryType: 'mark' | 'measure';
  startTime: number;
  duration: number;
  detail: unknown;
}

let entries: Entry[] = [];

function now(): number {
  return scope.callWorker('performance.now') as number;
}

class PerformanceEntry {
  toJSON(): object {
    return { ...this };
  }
}

class PerformanceMark extends PerformanceEntry {}
class PerformanceMeasure extends PerformanceEntry {}

function record(Kind: typeof PerformanceEntry, entry: Entry): Entry {
  const { detail = null } = entry;
  const copied = detail && load('structured-clone').structuredClone(detail);
  const recorded = Object.assign(new Kind(), entry, { detail: copied });
  entries.push(recorded);
  return recorded;
}

function timeOf(mark: string | number | undefined): number | undefined {
  if (mark === undefined || typeof mark === 'number') return mark;
  const found = entries.findLast(({ entryType, name }) => entryType === 'mark' && name === mark);
  if (!found) throw domException(`The "${mark}" performance mark has not been set`, 'SyntaxError');
  return found.startTime;
}

function select(name?: string, type?: string): Entry[] {
  return entries
    .filter((entry) => (name ?? entry.name) === entry.name && (type ?? entry.entryType) === entry.entryType)
    .sort((first, second) => first.startTime - second.startTime);
}

function clear(name: string | undefined, type: Entry['entryType']): void {
  const cleared = new Set(select(name, type));
  entries = entries.filter((entry) => !cleared.has(entry));
}

export const install: Install = (given) => {
  setScope(given);
  const { EventTarget } = load('dom-events');

  class Performance extends EventTarget {
    constructor() {
      super();
      throw illegalConstructor();
    }

    get timeOrigin(): number {
      return scope.callWorker('performance.timeOrigin') as number;
    }

    now(): number {
      return now();
    }

    mark(name: string, options?: PerformanceMarkOptions): Entry {
      requireArguments(arguments.length, 'name');
      const { startTime = now(), detail } = (options ?? {}) as Partial<Entry>;
      return record(PerformanceMark, {
        name: toText(name),
        entryType: 'mark',
        startTime,
        duration: 0,
        detail,
      });
    }

    measure(name: string, from?: string | PerformanceMeasureOptions, endMark?: string): Entry {
      requireArguments(arguments.length, 'name');
      const options = typeof from === 'object' ? { ...from } : { start: from };
      const { duration } = options;
      const start = timeOf(options.start);
      const endOfDuration = start === undefined || duration === undefined ? undefined : start + duration;
      const end = timeOf(endMark ?? options.end) ?? endOfDuration ?? now();
      const startTime = start ?? (duration === undefined ? 0 : end - duration);
      return record(PerformanceMeasure, {
        name: toText(name),
        entryType: 'measure',
        startTime,
        duration: end - startTime,
        detail: options.detail,
      });
    }

    getEntries(): Entry[] {
      return select();
    }

    getEntriesByName(name: string, type?: string): Entry[] {
      return select(toText(name), type);
    }

    getEntriesByType(type: string): Entry[] {
      return select(undefined, toText(type));
    }

    clearMarks(name?: string): void {
      clear(name, 'mark');
    }

    clearMeasures(name?: string): void {
      clear(name, 'measure');
    }

    toJSON(): object {
      return { timeOrigin: this.timeOrigin };
    }
  }

  defineInterface(Performance, ['timeOrigin']);
  return { Performance, performance: Reflect.construct(EventTarget, [], Performance) };
};
