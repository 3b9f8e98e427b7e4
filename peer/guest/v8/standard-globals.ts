/**
 * Takes from a new V8 context, as this module loads, whatever shows the machine, the real clock or the garbage
 * collector. What is left depends only on the run, so a top level that is run again gives the same module.
 * @module
 */
import { weakSet } from '../intrinsics.js';
import { standIn } from './allocations.js';
import { natives } from './natives.js';

/** A global that a later V8 adds stays out until it has been judged: `Temporal`, for one, reads the real clock. */
const KEPT_GLOBALS = new Set([
  ...['globalThis', 'Infinity', 'NaN', 'undefined', 'eval', 'isFinite', 'isNaN', 'parseFloat', 'parseInt'],
  ...['decodeURI', 'decodeURIComponent', 'encodeURI', 'encodeURIComponent', 'escape', 'unescape'],
  ...['Object', 'Function', 'Array', 'Number', 'BigInt', 'Boolean', 'String', 'Symbol', 'Date', 'RegExp'],
  ...['Promise', 'Proxy', 'Reflect', 'JSON', 'Math', 'Iterator', 'DisposableStack', 'AsyncDisposableStack'],
  ...['Map', 'Set', 'WeakMap', 'WeakSet', 'WeakRef', 'FinalizationRegistry'],
  ...['Error', 'AggregateError', 'EvalError', 'RangeError', 'ReferenceError', 'SuppressedError'],
  ...['SyntaxError', 'TypeError', 'URIError', 'ArrayBuffer', 'SharedArrayBuffer', 'DataView'],
  ...[
    'Int8Array',
    'Int16Array',
    'Int32Array',
    'BigInt64Array',
    'Float16Array',
    'Float32Array',
    'Float64Array',
  ],
  ...['Uint8Array', 'Uint8ClampedArray', 'Uint16Array', 'Uint32Array', 'BigUint64Array'],
]);

/** Counts the harness's frames too, which a stack does not show. */
const MAX_FRAMES = 32;

const { apply, construct } = Reflect;
const globals = globalThis as Record<string, unknown>;

function followRunClock(): void {
  const NativeDate = Date;
  function RunDate(...inputs: unknown[]): unknown {
    if (!new.target) return natives.formatDate(natives.dateNow());
    return construct(NativeDate, inputs.length === 0 ? [natives.dateNow()] : inputs, new.target);
  }
  NativeDate.now = { now: (): number => natives.dateNow() }.now;
  Reflect.deleteProperty(NativeDate.prototype, 'toTemporalInstant');
  globals.Date = standIn(RunDate, NativeDate);
}

/** V8 would name the time zone in the machine's language, which on Windows no variable of the environment sets. */
function nameZonesInEnglish(): void {
  const { prototype } = Date;
  const getTime = Reflect.get(prototype, 'getTime');
  const methods = {
    toString(this: Date): string {
      const time = apply(getTime, this, []);
      return Number.isNaN(time) ? 'Invalid Date' : natives.formatDate(time);
    },
    toTimeString(this: Date): string {
      const text = apply(toText, this, []);
      return text.includes(':') ? text.slice(text.indexOf(':') - 2) : text;
    },
  };
  const toText: (this: Date) => string = Reflect.get(methods, 'toString');
  Object.assign(prototype, methods);
}

/** The standard allows this. A callback would run outside any turn, and so untimed. */
function neverFinalize(): void {
  const Native = FinalizationRegistry;
  function Silent(callback: unknown): unknown {
    if (!new.target) return apply(Native, undefined, []);
    return construct(Native, [typeof callback === 'function' ? (): void => undefined : callback], new.target);
  }
  globals.FinalizationRegistry = standIn(Silent, Native);
}

/** Otherwise what `deref` gives would depend on when V8 collects garbage, and a replay could differ. */
function keepWeakTargets(): void {
  const Native = WeakRef;
  const targets = new WeakMap<object, unknown>();
  function Keeping(target: unknown): unknown {
    if (!new.target) return apply(Native, undefined, []);
    const reference = construct(Native, [target], new.target) as object;
    weakSet(targets, reference, target);
    return reference;
  }
  globals.WeakRef = standIn(Keeping, Native);
}

for (const name of Object.getOwnPropertyNames(globals)) {
  if (!KEPT_GLOBALS.has(name)) delete globals[name];
}
Error.stackTraceLimit = MAX_FRAMES;
followRunClock();
nameZonesInEnglish();
neverFinalize();
if (!natives.sharesState()) keepWeakTargets();
