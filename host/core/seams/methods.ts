/**
 * Knows which functions `methods` has made. The mark is on each function, so it survives a spread.
 * @module
 */

export interface GrantedMethod {
  name: string;
  /** What `methods` returned. */
  group: object;
  run: (...inputs: unknown[]) => unknown;
}

const methodsByFunction = new WeakMap<object, GrantedMethod>();

export function markMethod(method: GrantedMethod): void {
  methodsByFunction.set(method.run, method);
}

export function methodOf(value: object): GrantedMethod | undefined {
  return methodsByFunction.get(value);
}
