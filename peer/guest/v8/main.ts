/**
 * The first code that runs in each V8 context. It starts the harness, and keeps the context's runs: one at a time,
 * unless the peer's calls share their state.
 * @module
 */
// First, so that the harness takes the built-ins as a peer will find them.
import './standard-globals.js';
import type { Bridge } from '../bridge.js';
import type { GuestContext } from '../guest-context.js';
import { startHarness } from '../harness.js';
import { bare, textOf } from '../intrinsics.js';
import { base64 } from './base64.js';
import { createRandom } from './math-random.js';
import { handOver, natives } from './natives.js';

interface Run {
  guest: GuestContext;
  random: (() => number) | undefined;
}

const NAMELESS_BUILT_IN = 'function () { [native code] }';

// Taken now, because a peer may replace them later.
const NativeError = Error;
const NativeTypeError = TypeError;

/** V8 makes `resolve` and `reject` look exactly alike, so the process reads the peer's source to tell them apart. */
function isResolveFunction(callback: object): boolean {
  if (textOf(callback) !== NAMELESS_BUILT_IN) return false;
  const { name, length } = callback as () => void;
  return name === '' && length === 1 && !natives.passesReject();
}

function bridgeTo(id: number): Bridge {
  return bare<Bridge>({
    now: () => natives.now(id),
    startWork: () => natives.startWork(id),
    isResolveFunction,
    grant(name, input) {
      const grant = natives.grant(id, name, input);
      if (typeof grant === 'string') throw new NativeError(grant);
      return grant;
    },
    currentInvocation: () => natives.currentInvocation(id),
    enterInvocation: (invocation) => natives.enterInvocation(id, invocation),
    isOtherRun: () => natives.currentRun() !== id,
    log: (level, message) => natives.log(id, level, message),
    succeed: (output) => natives.succeed(id, output),
    fail: (code, thrown) => natives.fail(id, code, thrown),
  });
}

/** By id. No run has the id -1. */
const runs = bare<Partial<Record<number, Run>>>({});
let selected: Run;

const harness = startHarness({
  ...natives,
  base64,
  bridge: bridgeTo(-1),
  findRun: () => runs[natives.currentRun() ?? -1]?.guest,
});

Math.random = { random: (): number => (selected.random ??= createRandom(natives.mathState()))() }.random;

// Otherwise `RegExp.$1` would show the harness's last match.
/(?:)/.test('');

handOver({
  ...harness.entries,
  openRun(id, grantNames) {
    runs[id] = { guest: harness.newRun(bridgeTo(id), grantNames), random: undefined };
  },
  selectRun(id) {
    selected = runs[id] as Run;
    harness.selectRun(selected.guest);
  },
  closeRun: (id) => void delete runs[id],
  refuseImport: (specifier) =>
    new NativeTypeError(
      `import('${specifier}') cannot load a module while a peer runs; name it in the source`,
    ),
});
