/**
 * Where the texts of proved operations run: a compartment of their own, over built-ins that are frozen.
 * @module
 */
import { PROVED_SCOPE, type Evaluate } from '../../guest/contract/proved.js';
import { escapeForSes } from './escape-for-ses.js';

export const evaluateProved: Evaluate = (expression) => {
  const compartment = new Compartment({ __options__: true, transforms: [escapeForSes] });
  const scope = compartment.globalThis;
  for (const name of Object.getOwnPropertyNames(scope)) Reflect.deleteProperty(scope, name);
  Object.freeze(Object.assign(scope, PROVED_SCOPE));
  return compartment.evaluate(expression, { __rejectSomeDirectEvalExpressions__: false }) as unknown;
};
