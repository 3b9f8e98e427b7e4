/**
 * Puts stubs in place of `localeCompare` and the `toLocale…` methods. Every sandbox has them, so they only load
 * `methods.ts` on first use and pass the call on.
 * @module
 */
import type { ModuleScope } from '../../lazy-modules/scope.js';
import type { LocaleMethod, LocaleModule } from './methods.js';

export function installLocaleMethods({ load }: Pick<ModuleScope, 'load'>): void {
  let methods: LocaleModule['methods'] | undefined;

  function addStub(prototype: object, className: string, name: string): void {
    const key = `${className}.${name}`;
    const { [name]: stub } = {
      [name](this: unknown, first: unknown, second: unknown, third: unknown): unknown {
        methods ??= load('locale').methods as LocaleModule['methods'];
        return (methods[key] as LocaleMethod)(this, first, second, third);
      },
    };
    Object.defineProperty(stub, 'length', { value: name === 'localeCompare' ? 1 : 0 });
    Object.defineProperty(prototype, name, { value: stub, writable: true, configurable: true });
  }

  const typedArray = Object.getPrototypeOf(Uint8Array) as Uint8ArrayConstructor;
  for (const { prototype, name } of [Number, BigInt, Date, Array, typedArray]) {
    addStub(prototype, name, 'toLocaleString');
  }
  for (const name of ['toLocaleDateString', 'toLocaleTimeString']) addStub(Date.prototype, 'Date', name);
  for (const name of ['localeCompare', 'toLocaleUpperCase', 'toLocaleLowerCase']) {
    addStub(String.prototype, 'String', name);
  }
}
