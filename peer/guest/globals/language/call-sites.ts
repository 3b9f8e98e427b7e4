/**
 * V8's call sites, for a peer's `Error.prepareStackTrace`. QuickJS's own have only some of the methods.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import { describeSite, functionNameOf, type EngineSite } from '../../quickjs/engine-site.js';

/** The engine does not record what these ask about, so each has one answer. */
const FIXED_ANSWERS = {
  getThis: undefined,
  getFunction: undefined,
  getTypeName: null,
  getMethodName: null,
  getEvalOrigin: undefined,
  getPromiseIndex: null,
  getPosition: 0,
  getScriptHash: '',
  isAsync: false,
  isPromiseAll: false,
};

class CallSite {
  readonly #site: EngineSite;

  constructor(site: EngineSite) {
    this.#site = site;
  }

  getFileName(): string | null {
    return this.#site.getFileName();
  }

  getScriptNameOrSourceURL(): string | null {
    return this.#site.getFileName();
  }

  getFunctionName(): string | null {
    return functionNameOf(this.#site);
  }

  getLineNumber(): number | null {
    return this.#site.getLineNumber();
  }

  getColumnNumber(): number | null {
    return this.#site.getColumnNumber();
  }

  getEnclosingLineNumber(): number | null {
    return this.#site.getLineNumber();
  }

  getEnclosingColumnNumber(): number | null {
    return this.#site.getColumnNumber();
  }

  isConstructor(): boolean {
    return this.#site.isConstructor();
  }

  isNative(): boolean {
    return this.#site.isNative();
  }

  isEval(): boolean {
    return this.#site.getFileName() === '<input>';
  }

  isToplevel(): boolean {
    return !this.#site.isConstructor();
  }

  toString(): string {
    return describeSite(this.#site);
  }
}

for (const [name, answer] of Object.entries(FIXED_ANSWERS)) {
  Object.defineProperty(CallSite.prototype, name, {
    value: () => answer,
    writable: true,
    configurable: true,
  });
}

export const install: Install = () => ({
  toCallSites: (sites: EngineSite[]) => sites.map((site) => new CallSite(site)),
});
