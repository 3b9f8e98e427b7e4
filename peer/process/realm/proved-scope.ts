/**
 * Where the texts of proved operations run: a compartment of their own, over built-ins that are frozen.
 * @module
 */
import { PROVED_SCOPE, type Evaluate } from '../../guest/contract/proved.js';
import { disguise } from './disguise.js';

export const evaluateProved: Evaluate = (expression) => {
  const compartment = new Compartment({ __options__: true, transforms: [disguise] });
  const scope = compartment.globalThis;
  for (const name of Object.getOwnPropertyNames(scope)) Reflect.deleteProperty(scope, name);
  Object.freeze(Object.assign(scope, PROVED_SCOPE));
  return compartment.evaluate(expression, { __rejectSomeDirectEvalExpressions__: false }) as unknown;
};
