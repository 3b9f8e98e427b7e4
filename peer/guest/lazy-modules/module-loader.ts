/**
 * Installs a lazy module when one of its globals or Node modules is first used.
 * @module
 */
import { bare, keysOf } from '../intrinsics.js';
import type { ModuleBody, ModuleIndex, ModuleScope, Provided } from './scope.js';

const { defineProperty, getOwnPropertyDescriptor } = Reflect;
const { create } = Object;
const realm = globalThis;

/** The one global that needs a grant. */
const FETCH = 'fetch';

function defineGlobal(name: string, value: unknown): void {
  defineProperty(realm, name, { value, writable: true, configurable: true });
}

export class ModuleLoader {
  readonly scope: ModuleScope;
  readonly #loaded = bare<Partial<Record<string, Provided>>>({});
  readonly #index: ModuleIndex;
  readonly #evaluate: (moduleName: string) => ModuleBody;

  constructor(
    index: ModuleIndex,
    evaluate: (moduleName: string) => ModuleBody,
    scope: Omit<ModuleScope, 'load'>,
  ) {
    this.#index = { globals: bare(index.globals), nodeModules: bare(index.nodeModules) };
    this.#evaluate = evaluate;
    this.scope = { ...scope, load: this.load };
    for (const name of keysOf(index.globals)) if (name !== FETCH) this.#defineLazily(name);
  }

  offerFetch(): void {
    this.#defineLazily(FETCH);
  }

  readonly load = (moduleName: string): Provided => {
    const loaded = this.#loaded[moduleName];
    if (loaded) return loaded;
    // A polyfill looks for the global that it is about to supply, and must find nothing.
    this.#loaded[moduleName] = {};
    let provided: Provided | undefined;
    try {
      const module: Parameters<ModuleBody>[0] = {};
      // What a polyfill stores on the global object stays out of the peer's.
      this.#evaluate(moduleName)(module, create(realm) as object, this.require);
      provided = module.exports?.install(this.scope);
      return provided as Provided;
    } finally {
      this.#loaded[moduleName] = provided;
    }
  };

  /** Gives one of Node's modules. `specifier` starts with `node:`. */
  readonly require = (specifier: string): unknown => {
    const moduleName = this.#index.nodeModules[specifier];
    if (moduleName === undefined) throw new Error(`${specifier} does not exist in a peer`);
    return this.load(moduleName)[specifier];
  };

  #defineLazily(name: string): void {
    const get = (): unknown => {
      const value = this.load(this.#index.globals[name] as string)[name];
      // The peer may have kept this getter, and put something else in its place.
      if (value !== undefined && getOwnPropertyDescriptor(realm, name)?.get === get)
        defineGlobal(name, value);
      return value;
    };
    defineProperty(realm, name, {
      configurable: true,
      get,
      set(this: object, value: unknown) {
        defineProperty(this, name, { value, writable: true, configurable: true });
      },
    });
  }
}
