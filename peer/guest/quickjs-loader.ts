/**
 * Loads a script on the first use of one of its globals, so that none is ever missing.
 * @module
 */
import {
  SCRIPT_GLOBALS,
  SCRIPT_NAMES,
  type ScriptBody,
  type ScriptName,
  type ScriptScope,
} from './quickjs-scripts.js';

const { defineProperty } = Reflect;
const realm = globalThis;

type Provided = Record<string, unknown>;

function settle(name: string, value: unknown): void {
  defineProperty(realm, name, { value, writable: true, configurable: true });
}

export class ScriptLoader {
  readonly #loaded: Partial<Record<ScriptName, Provided>> = Object.create(null) as object;
  readonly #evaluate: (script: ScriptName) => ScriptBody;
  readonly #scope: ScriptScope;

  constructor(evaluate: (script: ScriptName) => ScriptBody, scope: ScriptScope) {
    this.#evaluate = evaluate;
    this.#scope = scope;
    // `fetch` is offered only to a peer that has its grant.
    for (const script of SCRIPT_NAMES) if (script !== 'fetch') this.offer(script);
  }

  offer(script: ScriptName): void {
    for (const name of SCRIPT_GLOBALS[script]) this.#defineLazily(script, name);
  }

  load(script: ScriptName): Provided {
    const loaded = this.#loaded[script];
    if (loaded) return loaded;
    // A polyfill looks for the global that it is about to supply, and must find nothing.
    this.#loaded[script] = {};
    let provided: Provided | undefined;
    try {
      const module: Parameters<ScriptBody>[0] = {};
      // What a polyfill stores on the global object stays out of the peer's.
      this.#evaluate(script)(module, Object.create(realm) as object);
      provided = module.exports?.install(this.#scope);
      return provided as Provided;
    } finally {
      this.#loaded[script] = provided;
    }
  }

  #defineLazily(script: ScriptName, name: string): void {
    defineProperty(realm, name, {
      configurable: true,
      get: () => {
        const value = this.load(script)[name];
        if (value !== undefined) settle(name, value);
        return value;
      },
      set: (value) => settle(name, value),
    });
  }
}
