/**
 * The helpers that a model's script calls, once `host/agent/script/` has rewritten it.
 * @module
 */
import type { BundleLink } from '../../../../shared/bundle-format.js';
import { nodeModuleNamed } from '../../../../shared/node-modules.js';
import type { Callback, ParameterShape, ScriptHelpers } from '../../../../shared/script-helpers.js';
import { approximateValue } from '../../../../shared/values/approximate.js';
import { tagOf } from '../../../../shared/values/refusal.js';
import type { ModuleScope } from '../../lazy-modules/scope.js';
import { awaitHelpers, guardAllPromises, guardCombinators } from './promises.js';
import { type FindNearest, Tools } from './tools.js';

export interface ScriptModule {
  start(require: BundleLink['require'], ...inputs: Parameters<BundleLink['script']>): ScriptHelpers;
}

type Given = Record<'input' | 'tools' | 'host', unknown>;

const NAMES_OF_CONTEXT = ['ctx', 'context', 'env'];

async function collect(items: AsyncIterable<unknown>): Promise<unknown[]> {
  const list: unknown[] = [];
  for await (const item of items) list.push(item);
  return list;
}

/** Approximates a result, after awaiting each promise in it. */
async function settle(result: unknown): Promise<unknown> {
  let copy = result;
  for (;;) {
    const waits: Promise<unknown>[] = [];
    copy = approximateValue(copy, (value) => {
      const isGenerator = tagOf(value) === 'AsyncGenerator';
      if (!isGenerator && !(value instanceof Promise)) return undefined;
      const promise = isGenerator ? collect(value as AsyncIterable<unknown>) : (value as Promise<unknown>);
      // The next round puts what `toJSON` gives in the slot's place.
      const slot: { toJSON?: () => unknown } = {};
      waits.push(promise.then((settled) => void (slot.toJSON = () => settled)));
      return slot;
    });
    if (waits.length === 0) return copy;
    await Promise.all(waits);
  }
}

/** For a parameter such as `{ city, tools }`: the input's fields, and whatever else it names. */
function objectFor(keys: string[], given: Given): unknown {
  const input = Object(given.input) as object;
  const others = keys.flatMap((key): [string, unknown][] => {
    const owner = [input, given, given.tools as object].find((each) => Object.hasOwn(each, key));
    return owner && owner !== input ? [[key, Reflect.get(owner, key)]] : [];
  });
  return others.length > 0 ? { ...input, ...Object.fromEntries(others) } : (given.input ?? {});
}

/** A parameter's name says what it gets. Where it says nothing, the input comes first and the tools second. */
function argumentsFor(parameters: ParameterShape[], given: Given): unknown[] {
  const [first, ...others] = parameters;
  if (first === undefined) return [given.input, given.tools];
  const fields = Object(given.input) as Record<string, unknown>;
  const isField = ({ name }: ParameterShape): boolean => name !== undefined && Object.hasOwn(fields, name);
  if (others.length > 0 && isField(first) && others.every((other) => isField(other) || other.hasDefault))
    return parameters.map(({ name = '' }) => fields[name]);

  const names = parameters.map(({ name }) => name);
  const unclaimed = [
    ...(names.includes('input') ? [] : [given.input]),
    ...(names.includes('tools') || names.includes('host') ? [] : [given.tools]),
  ];
  return parameters.map(({ name = '', keys, hasDefault }) => {
    if (Object.hasOwn(given, name)) return given[name as keyof Given];
    if (NAMES_OF_CONTEXT.includes(name)) return { __proto__: given.tools, ...fields, ...given };
    const next = unclaimed.shift();
    if (keys) return objectFor(keys, given);
    return hasDefault && next === given.tools ? undefined : next;
  });
}

function keeping(handler: unknown, keep: Callback): unknown {
  if (typeof handler !== 'function') return handler;
  return async (outcome: unknown) => {
    const replacement: unknown = await (handler as Callback)(outcome);
    return replacement === undefined ? keep(outcome) : replacement;
  };
}

function moduleHelpers(
  link: BundleLink['require'],
): Pick<ScriptHelpers, 'module' | 'exports' | 'require' | 'namespaceOf' | 'import'> {
  const require = (specifier: string): unknown => {
    const name = nodeModuleNamed(String(specifier));
    if (name) return link(`node:${name}`);
    throw new Error(`Cannot import "${specifier}" by a computed name; write the name out`);
  };
  const namespaceOf = (specifier: string): object => {
    const exported = require(specifier) as object;
    // As getters, because a module may make its members on first use.
    const namespace = { default: exported };
    for (const key of Object.getOwnPropertyNames(exported)) {
      const get = (): unknown => Reflect.get(exported, key);
      if (key !== 'default') Reflect.defineProperty(namespace, key, { get, enumerable: true });
    }
    return namespace;
  };
  const module = { exports: {} };
  return {
    module,
    exports: module.exports,
    require: Object.assign(require, { main: module }),
    namespaceOf,
    import: (specifier) => Promise.resolve(specifier).then(namespaceOf),
  };
}

function helpersFor(tools: Tools, input: unknown, link: BundleLink['require']): ScriptHelpers {
  const given: Given = { input, tools: tools.root, host: tools.root };
  const call: ScriptHelpers['call'] = (entry, parameters, owner) =>
    typeof entry === 'function' && !tools.has(entry)
      ? entry.apply(owner, argumentsFor(parameters, given))
      : entry;
  return {
    ...moduleHelpers(link),
    ...awaitHelpers(),
    tools: tools.root,
    value: undefined,
    call,
    argumentsFor: (parameters) => argumentsFor(parameters, given),
    async run(body) {
      try {
        return await settle(await call(await body(), []));
      } catch (error) {
        const advice = error instanceof Error ? tools.adviceFor(error) : undefined;
        if (advice) (error as Error).message += `; ${advice}`;
        throw error;
      }
    },
    declare(global, names) {
      for (const name of names) if (!(name in global)) Reflect.set(global, name, undefined);
    },
    ownOrGiven(read, name, isVar) {
      try {
        return isVar ? (read() ?? given[name]) : read();
      } catch {
        return given[name];
      }
    },
    keepValue: (handler) => keeping(handler, (value) => value),
    keepFailure: (handler) =>
      keeping(handler, (error) => {
        throw error;
      }),
  };
}

export function install({ callWorker }: ModuleScope): ScriptModule {
  const findNearest: FindNearest = (name, known) => callWorker('script.nearest', name, known) as number;
  return {
    start(require, input, host, guardsAllPromises) {
      guardCombinators();
      const tools = new Tools(host as Record<string, unknown>, findNearest);
      if (guardsAllPromises) guardAllPromises();
      tools.objectText.start();
      return helpersFor(tools, input, require);
    },
  };
}
