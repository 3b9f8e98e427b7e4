/**
 * The worker's functions that the harness can call. Their inputs are the peer's to choose.
 * @module
 */
import type { ErrorCode } from '../../shared/errors.js';
import type { LogEntry } from '../../shared/receipt.js';
import { compareText } from '../runtime/collation.js';
import type { Natives } from '../guest/quickjs/handover.js';
import type { LazyModuleName } from '../guest/quickjs/lazy-modules.js';
import { MAX_RANDOM_BYTES } from '../guest/globals/crypto/crypto.js';
import type { RunMonitor } from '../runtime/run-monitor.js';
import type { Engine, NativeFunction } from './engine/engine.js';
import type { Value } from './engine/exports.js';
import { inspectDescription } from '../runtime/inspect.js';
import { moduleBytecode } from './lazy-modules.js';

export function nativesFor(engine: Engine, run: () => RunMonitor): Record<keyof Natives, NativeFunction> {
  const { values, plainJson } = engine;
  const text = (value: Value): string => String(values.read(value));
  const number = (value: Value): number => Number(values.read(value));

  return {
    now: () => run().now(),
    startWork() {
      run().hasStartedWork = true;
      return run().stretch;
    },
    classOf: (value) => values.classOf(value),
    grant: (name, input) => run().grant(text(name), text(input)),
    grantIfPlain(name, value) {
      const input = plainJson.write(value, run().maxOutputBytes);
      return input === undefined ? undefined : run().grant(text(name), input);
    },
    succeed: (output) => void run().succeed(text(output)),
    succeedIfPlain(value) {
      const output = plainJson.write(value, run().maxOutputBytes);
      if (output === undefined) return undefined;
      run().succeed(output);
      return true;
    },
    fail: (code, thrown) => void run().fail(text(code) as ErrorCode, text(thrown)),
    log: (level, message) => run().log(text(level) as LogEntry['level'], text(message)),
    compare: (left, right, settings) => compareText(text(left), text(right), text(settings)),
    inspect: (description, depth, showsHidden) =>
      inspectDescription(text(description), number(depth), values.read(showsHidden) === true),
    randomBytes: (count) => run().random.bytes(Math.min(number(count) >>> 0, MAX_RANDOM_BYTES)),
    evaluateModule: (moduleName) => engine.evaluateForGuest(moduleBytecode(text(moduleName) as LazyModuleName)),
  };
}
