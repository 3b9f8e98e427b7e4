/**
 * Grants the methods of an ordinary object, with their own arguments.
 * @module
 */
import { PeerwardError } from '../../shared/errors.js';
import { quote, suggest } from '../../shared/options.js';
import { isId } from '../../shared/wire/fields.js';
import type { GrantContext, MethodNames, Methods } from '../core/api/module-types.js';
import { currentGrantContext } from '../core/call/nesting.js';
import { traitsOf } from '../core/seams/grant-traits.js';
import { markMethod, type GrantedMethod } from '../core/seams/methods.js';

/** The language calls these by itself, or they lead to the object's class. */
const RESERVED_NAMES = ['then', 'toJSON', 'constructor', '__proto__'];

function refuse(problem: string): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', `methods: ${problem}`);
}

/** Runs no getter, and leaves out what every object has. */
function methodNamesOf(object: object | null): string[] {
  if (object === null || object === Object.prototype || object === Function.prototype) return [];
  const own = Object.entries(Object.getOwnPropertyDescriptors(object))
    .filter(([name, { value }]) => typeof value === 'function' && !RESERVED_NAMES.includes(name))
    .map(([name]) => name);
  return [...own, ...methodNamesOf(Reflect.getPrototypeOf(object))];
}

function bind(object: object, name: unknown): GrantedMethod['run'] {
  if (!isId(name) || name.includes('.')) throw refuse('each name must be a short string with no dot');
  if (RESERVED_NAMES.includes(name)) throw refuse(`${quote(name)} cannot be granted; give it another name`);
  const member: unknown = Reflect.get(object, name);
  if (typeof member !== 'function')
    throw refuse(`the object has no method ${quote(name)}; ${suggest(name, methodNamesOf(object))}`);
  // As a method it would lose its secrets' redaction, and the peer would choose its context.
  if (traitsOf(member)) throw refuse(`${quote(name)} is a built-in grant; put it in grants as it is`);
  return (...inputs) => Reflect.apply(Reflect.get(object, name) as () => unknown, object, inputs) as unknown;
}

/**
 * Grants these methods of an object or class instance, and nothing else of it. Each is called on the object, with the
 * peer's own arguments. If a grant returns the result, or passes it to a callback, the peer gets a handle.
 *
 * ```js
 * await host.load('./plugin.js', { grants: { kv: methods(store, ['get', 'set']) } });
 * ```
 */
export function methods<Owner extends object, const Name extends MethodNames<Owner>>(
  object: Owner,
  names: readonly Name[],
): Methods<Owner, Name> {
  if (Object(object) !== object) throw refuse('the first argument must be an object');
  if (!Array.isArray(names)) throw refuse("list the names to grant, as in methods(store, ['get', 'set'])");
  const group: Record<string, GrantedMethod['run']> = {};
  for (const name of names as string[]) {
    const run = bind(object, name);
    group[name] = run;
    markMethod({ name, group, run });
  }
  return Object.freeze(group) as Methods<Owner, Name>;
}

/**
 * Inside a granted method, returns what a plain grant gets as its second argument. It works after an `await` too.
 *
 * ```js
 * async get(key) { return this.#rows.get(`${grantContext().context.tenant}/${key}`); }
 * ```
 */
export function grantContext<Context = unknown>(): GrantContext<Context> {
  const context = currentGrantContext();
  if (context) return context as GrantContext<Context>;
  throw new PeerwardError(
    'ERR_OPTIONS',
    'grantContext() was called outside a grant; call it in a method that a peer is using',
  );
}
