/**
 * Sets up a new sandbox: its globals, and the functions through which the worker drives it.
 * @module
 */
import type { BundleLink, BundleMain } from '../../shared/bundle-format.js';
import type { ProvedOperation } from '../../shared/contract-texts.js';
import type { FetchRequest } from '../../shared/fetch-messages.js';
import type { Base64 } from '../../shared/values/format.js';
import type { GrantFailure } from '../../shared/worker-messages.js';
import type { Bridge } from './bridge.js';
import { jsonCodecs, structuredCodec } from './codecs.js';
import { evaluateProved } from './contract/proved-scope.js';
import { fromTexts } from './contract/proved.js';
import type { CallbacksModule, HostStreamsModule, LinkedModules } from './host-link.js';
import { installLocaleMethods } from './globals/locale/locale.js';
import { watchRaces } from './globals/promise/races.js';
import { runGlobals, unrefTimeout } from './globals/run-globals.js';
import type { ScriptModule } from './globals/script/script.js';
import type { StructuredModule } from './globals/values/structured.js';
import { GuestContext } from './guest-context.js';
import { createCallWorker } from './lazy-modules/call-worker.js';
import { ModuleLoader } from './lazy-modules/module-loader.js';
import type { ModuleIndex, ModuleScope } from './lazy-modules/scope.js';
import { linkTests } from './linked-tests.js';
import type { Operation, Operations } from './operations.js';
import type { Entries, Natives } from './quickjs/handover.js';

/** What each engine supplies in its own way. */
export interface EngineParts extends Pick<Natives, 'callBridged' | 'evaluateModule' | 'moduleIndex'> {
  bridge: Bridge;
  base64: Base64;
  engineText?: ModuleScope['engineText'];
  /** Gives the run that started the code in progress, where that need not be the one that the entries act on. */
  findRun?: ModuleScope['currentRun'];
}

export interface Harness {
  entries: Entries;
  scope: ModuleScope;
  newRun(bridge: Bridge, grantNames: string): GuestContext;
  /** Makes the entries act on this run. */
  selectRun(run: GuestContext): void;
}

// Taken now, because a peer may replace it later.
const { parse } = JSON;

export function startHarness(parts: EngineParts): Harness {
  const { bridge, base64 } = parts;
  const codecs = jsonCodecs(base64);
  const modules: LinkedModules = {
    streams: () => lazyModules.load('host-streams') as unknown as HostStreamsModule,
    callbacks: () => lazyModules.load('callbacks') as unknown as CallbacksModule,
  };
  let run = new GuestContext(bridge, codecs, [], modules);
  let operations = Object.create(null) as Operations;
  let allowsLongDelays = false;
  let fetchGrant = '';
  let fetchOptions: Pick<FetchRequest, 'stream'> = {};
  const currentRun = parts.findRun ?? ((): GuestContext => run);

  function newRun(runBridge: Bridge, grantNames: string): GuestContext {
    const context = new GuestContext(runBridge, codecs, parse(grantNames) as string[], modules);
    context.timers.allowsLongDelays = allowsLongDelays;
    return context;
  }

  function liveRun(used: string): GuestContext {
    const live = currentRun();
    if (!live) throw new Error(`${used} was used by a call that has ended; await it before returning`);
    return live;
  }

  const lazyModules = new ModuleLoader(parse(parts.moduleIndex()) as ModuleIndex, parts.evaluateModule, {
    callWorker: createCallWorker(parts.callBridged, base64),
    runSlowTask: (name, input) => liveRun(name).runSlowTask(name, input),
    currentRun,
    engineText: parts.engineText,
    setTimeout: unrefTimeout(currentRun),
    useFetchGrant: (request, signal) =>
      liveRun('fetch').fetchThrough(fetchGrant, { ...request, ...fetchOptions }, signal),
  });
  const { scope } = lazyModules;
  Object.assign(globalThis, runGlobals(scope), { self: globalThis });
  installLocaleMethods(scope);
  watchRaces(currentRun);

  const link: Pick<BundleLink, 'require' | 'script'> = {
    require: lazyModules.require,
    script: (...inputs) =>
      (lazyModules.load('script') as unknown as ScriptModule).start(link.require, ...inputs),
  };

  const entries: Entries = {
    preload: (moduleName) => void lazyModules.load(moduleName),
    offerFetch(grant, streamsBodies) {
      fetchGrant = grant;
      fetchOptions = streamsBodies ? { stream: true } : {};
      lazyModules.offerFetch();
    },
    useStructuredValues(jsonGrants) {
      codecs.own = structuredCodec(lazyModules.load('structured-values') as StructuredModule, base64);
      codecs.jsonGrants = parse(jsonGrants) as string[];
    },
    useMethods(names) {
      codecs.methods = new Set(parse(names) as string[]);
    },
    allowLongTimers() {
      run.timers.allowsLongDelays = allowsLongDelays = true;
    },
    load(main, describes, tests) {
      const linked = tests === undefined ? main : linkTests(main as BundleMain, tests as BundleMain);
      void run.load(linked as BundleMain, link, describes, (found) => (operations = found));
    },
    prepareCalls(grantNames) {
      run = newRun(bridge, grantNames);
    },
    call: (name, input, isPlain, speaksJson, streams) =>
      run.call(operations[name] as Operation, input, isPlain, speaksJson, streams),
    callProved: (proved, input, isPlain) =>
      run.call(fromTexts(parse(proved) as ProvedOperation, evaluateProved), input, isPlain, true),
    review: (name, input, isPlain, output) => run.review(operations[name], input, isPlain, output),
    answerGrant: (grant, value, isPlain) => run.answerGrant(grant, value, isPlain),
    failGrant: (grant, failure) => run.failGrant(grant, parse(failure) as GrantFailure),
    fireTimer: (now) => run.fireTimer(now),
    nextTimerAt: () => run.timers.nextDueAt(),
    tryToEnd: (deadline) => run.tryToEnd(deadline),
    fail: (thrown) => run.fail(thrown),
  };
  return { entries, scope, newRun, selectRun: (selected) => void (run = selected) };
}
