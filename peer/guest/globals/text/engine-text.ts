/**
 * QuickJS has its own UTF-8 and base64 conversions, which are several times quicker than a bridged function.
 * The lazy modules take over their global names, so they are kept here first. V8 has none.
 * @module
 */
import type { ModuleScope } from '../../lazy-modules/scope.js';

export type EngineText = Pick<typeof globalThis, 'TextEncoder' | 'TextDecoder' | 'atob' | 'btoa'>;

/** Call this before the harness starts, and give the harness's scope to what it returns. */
export function keepEngineText(): (scope: ModuleScope) => void {
  const engineText: EngineText = { TextEncoder, TextDecoder, atob, btoa };
  return (scope) => void Object.assign(scope, { engineText });
}

export function engineTextOf(scope: ModuleScope): EngineText | undefined {
  return (scope as { engineText?: EngineText }).engineText;
}
