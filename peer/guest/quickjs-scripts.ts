/**
 * The parts of a peer's environment that stay out of QuickJS until they are needed, since every byte of a
 * snapshot is copied for every call. Each is a file in `web/scripts/`.
 * @module
 */
import type { Natives } from './quickjs-handover.js';

/** The globals that each script defines. */
export const SCRIPT_GLOBALS = {
  abort: ['AbortController', 'AbortSignal'],
  crypto: ['crypto'],
  fetch: ['fetch', 'Headers', 'Response'],
  format: [],
  'structured-clone': ['structuredClone'],
  url: ['URL', 'URLSearchParams'],
} satisfies Record<string, string[]>;

export type ScriptName = keyof typeof SCRIPT_GLOBALS;

export const SCRIPT_NAMES = Object.keys(SCRIPT_GLOBALS) as ScriptName[];

/** What a script may use, taken before any peer could replace it. */
export interface ScriptScope extends Pick<Natives, 'inspect' | 'randomBytes'> {
  setTimeout: (callback: () => void, delayMs: number) => unknown;
  DOMException: typeof DOMException;
  useFetchGrant: (request: unknown, signal: AbortSignal | undefined) => Promise<unknown>;
}

/** Each script exports one as `install`. */
export type Install = (scope: ScriptScope) => Record<string, unknown>;

/** Evaluating a script gives this: its code, wrapped as a CommonJS module. */
export type ScriptBody = (module: { exports?: { install: Install } }, globalThis: object) => void;
