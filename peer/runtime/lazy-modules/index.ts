/**
 * Lists every lazy module: the globals and Node modules that a peer has beyond the language itself.
 * @module
 */
import type { ModuleIndex } from '../../guest/lazy-modules/scope.js';
import { CRYPTO_MODULES } from './crypto.js';
import type { LazyModule, LazyModules } from './definition.js';
import { INTL_MODULES } from './intl.js';
import { LANGUAGE_MODULES } from './language.js';
import { NODE_API_MODULES } from './node.js';
import { WEB_MODULES } from './web.js';

export const LAZY_MODULES: LazyModules = {
  ...LANGUAGE_MODULES,
  ...INTL_MODULES,
  ...WEB_MODULES,
  ...CRYPTO_MODULES,
  ...NODE_API_MODULES,
};

function providers(namesIn: (module: LazyModule) => string[]): Record<string, string> {
  const pairs = Object.entries(LAZY_MODULES).flatMap(([moduleName, module]) =>
    namesIn(module).map((name) => [name, moduleName] as const),
  );
  return Object.fromEntries(pairs);
}

export const MODULE_INDEX: ModuleIndex = {
  globals: providers(({ globals = [] }) => globals),
  nodeModules: providers(({ nodeModules = [] }) => nodeModules.map((name) => `node:${name}`)),
};
