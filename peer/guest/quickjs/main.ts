/**
 * The first code that QuickJS runs, and part of every snapshot.
 * The worker leaves its functions in a global, which is taken away here before any peer can see it.
 * @module
 */
import type { Base64 } from '../../../shared/values/format.js';
import type { Bridge } from '../bridge.js';
import { startHarness } from '../harness.js';
import { patchBuiltIns } from './built-ins.js';
import { patchDates } from './dates.js';
import { patchErrors } from './errors.js';
import { HANDOVER_GLOBAL, type Handover } from './handover.js';
import type { LanguageNatives } from './language-natives.js';
import { guardRegExpStatics } from './regexp-statics.js';
import { patchSorting } from './sorting.js';

/** The base64 methods of `Uint8Array`, which QuickJS has and Node 20's types do not. */
interface NativeBase64 {
  fromBase64(text: string): Uint8Array;
  prototype: { toBase64(this: Uint8Array): string };
}

const globals = globalThis as Record<string, unknown>;
const handover = globals[HANDOVER_GLOBAL] as Handover;
delete globals[HANDOVER_GLOBAL];

const nativeBase64 = Uint8Array as unknown as NativeBase64;
const base64: Base64 = {
  encode: (bytes) => nativeBase64.prototype.toBase64.call(bytes),
  decode: (text) => nativeBase64.fromBase64(text),
};
const { callBridged, classOf, evaluateModule, moduleIndex, ...runNatives } = handover.natives;
let resolveClass = 0;
void new Promise((resolve) => (resolveClass = classOf(resolve)));
const bridge: Bridge = { ...runNatives, isResolveFunction: (callback) => classOf(callback) === resolveClass };

// Taken before the lazy modules take over these names.
const engineText = { TextEncoder, TextDecoder, atob, btoa };
const { entries, scope } = startHarness({
  bridge,
  base64,
  engineText,
  callBridged,
  evaluateModule,
  moduleIndex,
});
const natives = handover.natives as Handover['natives'] & LanguageNatives;
patchErrors(natives, scope);
patchDates(natives);
patchSorting(natives);
patchBuiltIns(natives);
guardRegExpStatics();
handover.entries = entries;

const { apply } = Reflect;
handover.bindToInvocation = (handler) => {
  if (typeof handler !== 'function') return handler;
  const invocation = bridge.currentInvocation();
  return function (this: unknown, ...inputs: unknown[]): unknown {
    bridge.enterInvocation(invocation);
    return apply(handler, this, inputs);
  };
};
