/**
 * A peer has no `Intl`. The methods that depend on it would silently give another answer than Node's, so they throw.
 * `localeCompare` is too common for that, so the worker computes it.
 * @module
 */
import type { ModuleScope } from '../../lazy-modules/scope.js';

/**
 * Orders two strings. `settings` is `[locales, options]` as JSON, or empty for English with no options.
 * A refusal comes back as its message, since nothing may be thrown into a sandbox.
 */
export type Compare = (left: string, right: string, settings: string) => number | string;

const { stringify } = JSON;

function needsIntl(method: string, advice: string): TypeError {
  return new TypeError(`${method} needs Intl, which does not exist in a peer; ${advice}`);
}

function replace(owner: object, name: string, value: unknown): void {
  Object.defineProperty(owner, name, { value, writable: true, configurable: true });
}

function refuse(owner: object, name: string, instead: string): void {
  replace(owner, name, () => {
    throw needsIntl(name, `use ${instead}, format in the host, or import a package with its own locale data`);
  });
}

function textOf(self: unknown, method: string): string {
  if (self === undefined || self === null) throw new TypeError(`${method} was called on null or undefined`);
  return `${self as string}`;
}

/** Changes the realm's prototypes, so it must run before they are frozen. */
export function restrictLocaleMethods(compare: Compare): void {
  refuse(Number.prototype, 'toLocaleString', 'toFixed');
  refuse(BigInt.prototype, 'toLocaleString', 'toString');
  for (const name of ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString']) {
    refuse(Date.prototype, name, 'toISOString');
  }

  const methods = {
    toLocaleUpperCase(this: unknown, locale?: unknown): string {
      if (locale !== undefined) throw needsIntl('toLocaleUpperCase with a locale', 'use toUpperCase');
      return textOf(this, 'toLocaleUpperCase').toUpperCase();
    },
    toLocaleLowerCase(this: unknown, locale?: unknown): string {
      if (locale !== undefined) throw needsIntl('toLocaleLowerCase with a locale', 'use toLowerCase');
      return textOf(this, 'toLocaleLowerCase').toLowerCase();
    },
    localeCompare(this: unknown, other: unknown, locales?: unknown, options?: unknown): number {
      const isPlain = locales === undefined && options === undefined;
      const settings = isPlain ? '' : stringify([locales ?? [], options ?? {}]);
      const order = compare(textOf(this, 'localeCompare'), `${other as string}`, settings);
      if (typeof order === 'string') throw new RangeError(order);
      return order;
    },
  };
  for (const [name, method] of Object.entries(methods)) replace(String.prototype, name, method);
}

export function installLocaleMethods({ callWorker }: Pick<ModuleScope, 'callWorker'>): void {
  restrictLocaleMethods((...inputs) => callWorker('intl.compare', ...inputs) as number | string);
}
