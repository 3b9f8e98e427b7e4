import { termsOf } from './contract/terms.js';
import { bare, keysOf } from './intrinsics.js';

export type Operation = (input: unknown, host: object) => unknown;

/** By name. It has no prototype, so what is described is what is called, whatever the peer has patched. */
export type Operations = Record<string, Operation>;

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
export function findOperations(namespace: Record<string, unknown>): Operations {
  const operations = bare<Operations>({});
  const owner = namespace.default;
  const members = typeof owner === 'object' && owner !== null ? (owner as Record<string, unknown>) : {};

  for (const name of memberNames(members)) {
    const member = members[name];
    // A contract has no use for `this`, and is known by its identity.
    if (isOperation(member)) operations[name] = termsOf(member) ? member : member.bind(members);
  }
  const names = keysOf(namespace);
  for (let index = 0; index < names.length; index++) {
    const name = names[index] as string;
    const exported = namespace[name];
    // CommonJS shows each function twice: by name, and on the default object, where it has its `this`.
    const isBoundAlready = name in operations && members[name] === exported;
    if (isOperation(exported) && !isBoundAlready) operations[name] = exported;
  }
  return operations;
}
