import { termsOf } from './contract/contract.js';

export type Operation = (input: unknown, host: object) => unknown;

function isOperation(value: unknown): value is Operation {
  return typeof value === 'function';
}

/** An object's own names, and those of its class's methods. */
function memberNames(owner: object): string[] {
  const names = Object.keys(owner);
  let prototype = Object.getPrototypeOf(owner) as object | null;
  while (prototype !== null && prototype !== Object.prototype && prototype !== Array.prototype) {
    const methods = Object.entries(Object.getOwnPropertyDescriptors(prototype)).filter(
      ([name, descriptor]) => name !== 'constructor' && isOperation(descriptor.value),
    );
    names.push(...methods.map(([name]) => name));
    prototype = Object.getPrototypeOf(prototype) as object | null;
  }
  return names;
}

/** A module's exported functions, and those of a default-exported object, with `this` bound. */
export function findOperations(namespace: Record<string, unknown>): Map<string, Operation> {
  const operations = new Map<string, Operation>();
  const owner = namespace.default;
  const members = typeof owner === 'object' && owner !== null ? (owner as Record<string, unknown>) : {};

  for (const name of memberNames(members)) {
    const member = members[name];
    // A contract has no use for `this`, and is known by its identity.
    if (isOperation(member)) operations.set(name, termsOf(member) ? member : member.bind(members));
  }
  for (const name of Object.keys(namespace)) {
    const exported = namespace[name];
    // CommonJS shows each function twice: by name, and on the default object, where it has its `this`.
    const isBoundAlready = operations.has(name) && members[name] === exported;
    if (isOperation(exported) && !isBoundAlready) operations.set(name, exported);
  }
  return operations;
}
