/**
 * The harness inside QuickJS: the first code that the engine runs, and part of every snapshot.
 * The worker leaves its functions in a global, which is taken away here before any peer can see it.
 * @module
 */
import type { BundleMain } from '../../../shared/bundle-format.js';
import type { ProvedOperation } from '../../../shared/contract-texts.js';
import type { Base64 } from '../../../shared/values/format.js';
import type { GrantFailure } from '../../../shared/worker-messages.js';
import type { Bridge } from '../bridge.js';
import type { Format } from '../globals/console/console.js';
import { plainText } from '../globals/console/plain-text.js';
import { fromTexts } from '../contract/proved.js';
import { runGlobals, unrefTimeout } from '../globals/run-globals.js';
import { GuestContext } from '../guest-context.js';
import { linkTests } from '../linked-tests.js';
import { restrictLocaleMethods } from '../globals/locale/locale.js';
import type { Operation, Operations } from '../operations.js';
import { HANDOVER_GLOBAL, type Entries, type Handover } from './handover.js';
import { ModuleLoader } from './module-loader.js';
import { evaluateProved } from './proved-scope.js';
import { watchRaces } from '../globals/promise/races.js';

/** The base64 methods of `Uint8Array`, which QuickJS has and Node 20's types do not. */
interface NativeBase64 {
  fromBase64(text: string): Uint8Array;
  prototype: { toBase64(this: Uint8Array): string };
}

const scope = globalThis as Record<string, unknown>;
const handover = scope[HANDOVER_GLOBAL] as Handover;
delete scope[HANDOVER_GLOBAL];

const { parse } = JSON;
const nativeBase64 = Uint8Array as unknown as NativeBase64;
const base64: Base64 = {
  encode: (bytes) => nativeBase64.prototype.toBase64.call(bytes),
  decode: (text) => nativeBase64.fromBase64(text),
};
const { classOf, compare, evaluateModule, inspect, randomBytes, ...runNatives } = handover.natives;
let resolveClass = 0;
void new Promise((resolve) => (resolveClass = classOf(resolve)));
const bridge: Bridge = { ...runNatives, isResolveFunction: (callback) => classOf(callback) === resolveClass };

let run = new GuestContext(bridge, base64, []);
let operations = Object.create(null) as Operations;
let fetchGrant = '';

Object.assign(
  scope,
  runGlobals(() => run, format),
  { self: globalThis },
);
restrictLocaleMethods(compare);
watchRaces(() => run);
const lazyModules = new ModuleLoader(evaluateModule, {
  inspect,
  randomBytes,
  setTimeout: unrefTimeout(() => run),
  DOMException,
  useFetchGrant: (request, signal) => run.fetchThrough(fetchGrant, request, signal),
});

function format(values: unknown[]): string {
  return plainText(values) ?? (lazyModules.load('format').format as Format)(values);
}

const entries: Entries = {
  preload: (moduleName) => void lazyModules.load(moduleName),
  offerFetch(grant) {
    fetchGrant = grant;
    lazyModules.offer('fetch');
  },
  load(main, describes, tests) {
    const linked = tests === undefined ? main : linkTests(main as BundleMain, tests as BundleMain);
    void run.load(linked as BundleMain, describes, (found) => (operations = found));
  },
  prepareCalls(grantNames) {
    run = new GuestContext(bridge, base64, parse(grantNames) as string[]);
  },
  call: (name, input, isPlain) => run.call(operations[name] as Operation, input, isPlain),
  callProved: (proved, input, isPlain) =>
    run.call(fromTexts(parse(proved) as ProvedOperation, evaluateProved), input, isPlain),
  review: (name, input, isPlain, output) => run.review(operations[name], input, isPlain, output),
  answerGrant: (grant, value, isPlain) => run.answerGrant(grant, value, isPlain),
  failGrant: (grant, failure) => run.failGrant(grant, parse(failure) as GrantFailure),
  fireTimer: (now) => run.fireTimer(now),
  nextTimerAt: () => run.timers.nextDueAt(),
  tryToEnd: (deadline) => run.tryToEnd(deadline),
  fail: (thrown) => run.fail(thrown),
};
handover.entries = entries;
