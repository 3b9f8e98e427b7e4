/**
 * Lists the lazy modules: globals that stay out of QuickJS until they are needed, since every byte of a snapshot is
 * copied for every call. Their sources are in `../globals/`.
 * @module
 */
import type { Inspect } from '../globals/console/description.js';

/** The globals that each lazy module defines. */
export const LAZY_GLOBALS = {
  abort: ['AbortController', 'AbortSignal'],
  crypto: ['crypto'],
  fetch: ['fetch', 'Headers', 'Response'],
  format: [],
  'structured-clone': ['structuredClone'],
  url: ['URL', 'URLSearchParams'],
} satisfies Record<string, string[]>;

export type LazyModuleName = keyof typeof LAZY_GLOBALS;

export const LAZY_MODULES = Object.keys(LAZY_GLOBALS) as LazyModuleName[];

/** What a lazy module may use, taken before any peer could replace it. */
export interface ModuleScope {
  inspect: Inspect;
  randomBytes: (count: number) => Uint8Array;
  setTimeout: (callback: () => void, delayMs: number) => unknown;
  DOMException: typeof DOMException;
  useFetchGrant: (request: unknown, signal: AbortSignal | undefined) => Promise<unknown>;
}

/** Each lazy module exports one as `install`. */
export type Install = (scope: ModuleScope) => Record<string, unknown>;

/** Evaluating a lazy module gives this: its code, wrapped as a CommonJS module. */
export type ModuleBody = (module: { exports?: { install: Install } }, globalThis: object) => void;
