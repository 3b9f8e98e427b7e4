/**
 * How one of the web's lazy modules reaches its scope and the others. Each neighbour is loaded on first use, and is
 * the same whatever the peer has done to its globals. Every module has its own copy of this file.
 * @module
 */
import type { ModuleScope } from '../../lazy-modules/scope.js';

/** What each module provides. A module adds its own entry, so this file need import none of them. */
export interface Neighbours {
  'dom-exception': { DOMException: typeof DOMException };
}

export let scope: ModuleScope;

/** The first thing that a module's `install` calls. */
export function setScope(given: ModuleScope): void {
  scope = given;
}

export function load<Name extends keyof Neighbours>(name: Name): Neighbours[Name] {
  return scope.load(name) as unknown as Neighbours[Name];
}

export function domException(message: string, name: string): Error {
  return new (load('dom-exception').DOMException)(message, name);
}

/** Treats an error as uncaught: the call fails, though the code in progress goes on. */
export function reportUncaught(error: unknown): void {
  scope.currentRun()?.fail(error);
}
