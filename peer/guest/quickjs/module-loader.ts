/**
 * Defines getters that load a lazy module when one of its globals is first used.
 * @module
 */
import {
  LAZY_GLOBALS,
  LAZY_MODULES,
  type ModuleBody,
  type LazyModuleName,
  type ModuleScope,
} from './lazy-modules.js';

const { defineProperty } = Reflect;
const realm = globalThis;

type Provided = Record<string, unknown>;

function defineGlobal(name: string, value: unknown): void {
  defineProperty(realm, name, { value, writable: true, configurable: true });
}

export class ModuleLoader {
  readonly #loaded: Partial<Record<LazyModuleName, Provided>> = Object.create(null) as object;
  readonly #evaluate: (moduleName: LazyModuleName) => ModuleBody;
  readonly #scope: ModuleScope;

  constructor(evaluate: (moduleName: LazyModuleName) => ModuleBody, scope: ModuleScope) {
    this.#evaluate = evaluate;
    this.#scope = scope;
    // `fetch` is offered only to a peer that has its grant.
    for (const moduleName of LAZY_MODULES) if (moduleName !== 'fetch') this.offer(moduleName);
  }

  offer(moduleName: LazyModuleName): void {
    for (const name of LAZY_GLOBALS[moduleName]) this.#defineLazily(moduleName, name);
  }

  load(moduleName: LazyModuleName): Provided {
    const loaded = this.#loaded[moduleName];
    if (loaded) return loaded;
    // A polyfill looks for the global that it is about to supply, and must find nothing.
    this.#loaded[moduleName] = {};
    let provided: Provided | undefined;
    try {
      const module: Parameters<ModuleBody>[0] = {};
      // What a polyfill stores on the global object stays out of the peer's.
      this.#evaluate(moduleName)(module, Object.create(realm) as object);
      provided = module.exports?.install(this.#scope);
      return provided as Provided;
    } finally {
      this.#loaded[moduleName] = provided;
    }
  }

  #defineLazily(moduleName: LazyModuleName, name: string): void {
    defineProperty(realm, name, {
      configurable: true,
      get: () => {
        const value = this.load(moduleName)[name];
        if (value !== undefined) defineGlobal(name, value);
        return value;
      },
      set: (value) => defineGlobal(name, value),
    });
  }
}
