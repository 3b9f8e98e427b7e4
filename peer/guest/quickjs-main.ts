/**
 * The harness inside QuickJS: the first code that the engine runs, and part of every snapshot.
 * The worker leaves its functions in a global, which is taken away here before any peer can see it.
 * @module
 */
import type { BundleMain } from '../../shared/bundle-format.js';
import type { Base64 } from '../../shared/values/format.js';
import type { GrantFailure } from '../../shared/worker-messages.js';
import type { Bridge } from './bridge.js';
import { runGlobals } from './globals.js';
import { GuestRun } from './guest-run.js';
import type { Operation } from './operations.js';
import { HANDOVER_GLOBAL, type Entries, type Handover } from './quickjs-handover.js';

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
const bridge: Bridge = { ...handover.natives, now: Date.now };

function show(value: unknown): string {
  if (value instanceof Error) return value.toString();
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

let run = new GuestRun(bridge, base64, []);
let operations = new Map<string, Operation>();

Object.assign(
  scope,
  runGlobals(
    () => run,
    (values) => values.map(show).join(' '),
  ),
);

const entries: Entries = {
  load(main) {
    void run.load(main as BundleMain).then((found) => (operations = found ?? operations));
  },
  prepareCalls(grantNames) {
    run = new GuestRun(bridge, base64, parse(grantNames) as string[]);
  },
  call: (name, input, isPlain) => run.call(operations.get(name) as Operation, input, isPlain),
  answerGrant: (grant, value, isPlain) => run.answerGrant(grant, value, isPlain),
  failGrant: (grant, failure) => run.failGrant(grant, parse(failure) as GrantFailure),
  fireTimer: (now) => run.fireTimer(now),
  nextTimerAt: () => run.timers.nextDueAt(),
  fail: (thrown) => run.fail(thrown),
};
handover.entries = entries;
