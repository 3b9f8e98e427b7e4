/**
 * Where the texts of proved operations run. The worker uses it only in an image that no peer has touched.
 * @module
 */
import { PROVED_SCOPE, type Evaluate } from './proved.js';

export const evaluateProved: Evaluate = (expression) => {
  // It claims every name, so that no search goes on to the global object.
  const scope = new Proxy({ __proto__: null, ...PROVED_SCOPE, NaN, Infinity }, { has: () => true });
  const body = `with (this) return function () { 'use strict'; return ${expression}; };`;
  // eslint-disable-next-line @typescript-eslint/no-implied-eval -- running this text is the purpose
  const evaluate = new Function(body).call(scope) as () => unknown;
  return evaluate();
};
