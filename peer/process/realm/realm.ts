/**
 * Locks this process's JavaScript down with `ses`, and makes the compartment in which the peer runs.
 * Whatever changes a built-in does so between the repair and the hardening.
 * @module
 */
// These two must load before `ses` does.
import { restoreFreeze } from './quick-freeze.js';
import { watchAllocations } from './allocations.js';
import './load-ses.js';
import { inspect } from 'node:util';
import { BUNDLE_FILE_NAME, type BundleMain } from '../../../shared/bundle-format.js';
import { PeerwardError } from '../../../shared/errors.js';
import type { PeerSpec } from '../../../shared/worker-messages.js';
import { compareText } from '../../runtime/collation.js';
import { createFormat } from '../../guest/globals/console/format.js';
import { contract } from '../../guest/contract/contract.js';
import { runGlobals, unrefTimeout } from '../../guest/globals/run-globals.js';
import { restrictLocaleMethods } from '../../guest/globals/locale/locale.js';
import { watchRaces } from '../../guest/globals/promise/races.js';
import { fetchGlobals } from '../../guest/globals/fetch/fetch.js';
import type { TextScope } from '../../guest/globals/fetch/response.js';
import { inspectDescription } from '../../runtime/inspect.js';
import type { Runs } from '../runs.js';
import type { RunMonitor } from '../../runtime/run-monitor.js';
import { EscapedSource, escapeForSes, keepRawText } from './escape-for-ses.js';
import { quickenSplit } from './quick-split.js';
import { ResolveFunctions } from './resolve-functions.js';
import { standardGlobals } from './standard-globals.js';
import { showPeerFrames } from './stacks.js';
import { undefinedNames } from './undefined-names.js';
import { PARAMS_ITERATOR, webGlobals } from './web-globals.js';

export interface Realm {
  /** Gives the bundle's function. If the text is not JavaScript, that function throws the reason. */
  compile(spec: PeerSpec): BundleMain;
}

/** What `ses` adds for its own users. A peer in a thread has none of it. */
const SES_GLOBALS = ['Compartment', 'harden', 'lockdown'];

const NativeError = Error;

export function createRealm(runs: Runs): Realm {
  let bundle: EscapedSource | undefined;
  const activeRun = (): RunMonitor => runs.active?.worker as RunMonitor;
  // Node would hand its own `inspect` to a peer's object, to word the error of a web global.
  inspect.defaultOptions.customInspect = false;

  restoreFreeze();
  repairIntrinsics({
    overrideTaming: 'severe',
    // `ses` would make these answer as `toString` does. They are protected below instead.
    localeTaming: 'unsafe',
    consoleTaming: 'unsafe',
    errorTrapping: 'none',
    unhandledRejectionTrapping: 'none',
    reporting: 'none',
  });
  showPeerFrames(NativeError, (line, column) => bundle?.originalColumn(line, column) ?? column);
  restrictLocaleMethods(compareText);
  keepRawText();
  quickenSplit();
  watchRaces(() => runs.current());
  const standard = { ...standardGlobals(activeRun), ...watchAllocations() };
  const ofRun = runGlobals({
    currentRun: () => runs.current(),
    load: () => ({ format: createFormat(inspectDescription) }),
  });
  const web = webGlobals(
    unrefTimeout(() => runs.current()),
    activeRun,
    () => runs.current(),
  );
  hardenIntrinsics();
  harden([standard, web, PARAMS_ITERATOR, PeerwardError, contract]);

  const compartment = new Compartment({ __options__: true, transforms: [escapeForSes] });
  const scope = compartment.globalThis;
  for (const name of SES_GLOBALS) delete scope[name];
  addGlobals(scope, standard);
  // Each use of a global passes through `with` blocks, which the compiler cannot see through.
  const locals = Object.getOwnPropertyNames(scope).filter((name) => name !== 'eval' && !(name in web));
  addGlobals(scope, { ...ofRun, ...web, self: scope });

  return {
    compile({ code, globals: { fetch: fetchGrant } }) {
      if (fetchGrant !== undefined) addGlobals(scope, harden(fetchFor(fetchGrant, runs, web)));
      bundle = new EscapedSource(code);
      runs.resolveFunctions = new ResolveFunctions(code);
      // A bundle's first line is a comment, so no position moves.
      const text = `const { ${locals.join()} } = this; ${bundle.text}\n//# sourceURL=${BUNDLE_FILE_NAME}`;
      try {
        return compartment.evaluate(text, {
          __moduleShimLexicals__: undefinedNames(code, scope),
          __rejectSomeDirectEvalExpressions__: false,
        }) as BundleMain;
      } catch (error) {
        return () => Promise.reject(error as Error);
      }
    },
  };
}

function fetchFor(grant: string, runs: Runs, web: object): Record<string, unknown> {
  const { TextEncoder, TextDecoder } = web as TextScope;
  function useFetchGrant(request: unknown, signal: AbortSignal | undefined): Promise<unknown> {
    const run = runs.current();
    if (!run) throw new Error('fetch was used by a call that has ended; await it before returning');
    return run.fetchThrough(grant, request, signal);
  }
  return fetchGlobals({ TextEncoder, TextDecoder, useFetchGrant });
}

function addGlobals(scope: object, globals: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(globals)) {
    Object.defineProperty(scope, name, { value, writable: true, configurable: true });
  }
}
