/**
 * The worker's functions that the harness can call. Their inputs are the peer's to choose.
 * @module
 */
import type { ErrorCode } from '../../shared/errors.js';
import type { LogEntry } from '../../shared/receipt.js';
import type { Natives } from '../guest/quickjs/handover.js';
import { callBridged } from '../runtime/lazy-modules/call-bridged.js';
import { MODULE_INDEX } from '../runtime/lazy-modules/index.js';
import type { RunMonitor } from '../runtime/run-monitor.js';
import type { Engine, NativeFunction } from './engine/engine.js';
import type { Value } from './engine/exports.js';
import { languageNativesFor } from './language-natives.js';
import { moduleBytecode } from './lazy-modules.js';

/** `checkLimits` throws if the run must stop. */
export function nativesFor(
  engine: Engine,
  run: () => RunMonitor,
  checkLimits: () => void,
): Record<keyof Natives, NativeFunction> {
  const { values, plainJson } = engine;
  const text = (value: Value): string => String(values.read(value));
  const plainText = (value: Value, isStructured: Value): string | undefined =>
    plainJson.write(value, run().maxOutputBytes, values.read(isStructured) === true);

  return {
    ...languageNativesFor(engine, run, checkLimits),
    now: () => run().now(),
    startWork() {
      run().hasStartedWork = true;
      return run().stretch;
    },
    currentInvocation: () => engine.asyncContext.current,
    enterInvocation: (invocation) => void engine.asyncContext.enter(Number(values.read(invocation)) | 0),
    classOf: (value) => values.classOf(value),
    grant: (name, input) => run().grant(text(name), text(input)),
    grantIfPlain(name, value, isStructured) {
      const input = plainText(value, isStructured);
      return input === undefined ? undefined : run().grant(text(name), input);
    },
    succeed: (output) => void run().succeed(text(output)),
    succeedIfPlain(value, isStructured) {
      const output = plainText(value, isStructured);
      if (output === undefined) return undefined;
      run().succeed(output);
      return true;
    },
    fail: (code, thrown) => void run().fail(text(code) as ErrorCode, text(thrown)),
    log: (level, message) => run().log(text(level) as LogEntry['level'], text(message)),
    callBridged(name, lines) {
      // The engine looks at the time only now and then, and each of these may be slow.
      checkLimits();
      return callBridged(run(), text(name), text(lines));
    },
    moduleIndex: () => JSON.stringify(MODULE_INDEX),
    evaluateModule: (moduleName) => engine.evaluateForGuest(moduleBytecode(text(moduleName))),
  };
}
