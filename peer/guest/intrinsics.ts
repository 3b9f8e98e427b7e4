/**
 * Built-ins as they were before any peer ran, and containers that no patched prototype reaches.
 * @module
 */

const { apply } = Reflect;
const { setPrototypeOf } = Object;

/** A method as a function that takes its `this` first. */
function detach(prototype: object, name: string): (owner: object, ...inputs: unknown[]) => unknown {
  const method = Reflect.get(prototype, name) as () => unknown;
  return (owner, ...inputs) => apply(method, owner, inputs) as unknown;
}

export const { freeze, keys: keysOf } = Object;

export const textOf = detach(Function.prototype, 'toString') as (value: object) => string;

export const weakGet = detach(WeakMap.prototype, 'get') as <Value>(
  map: WeakMap<object, Value>,
  key: object,
) => Value | undefined;

export const weakSet = detach(WeakMap.prototype, 'set') as <Value>(
  map: WeakMap<object, Value>,
  key: object,
  value: Value,
) => void;

/** Takes away the prototype, and so any `toJSON`, `then`, getter or setter that a peer has put there. */
export function bare<Value extends object>(value: Value): Value {
  return setPrototypeOf(value, null) as Value;
}

/** As `list.map(change)`. What it gives has no methods. */
export function bareMap<Item, Changed>(
  list: ArrayLike<Item>,
  change: (item: Item) => Changed,
): ArrayLike<Changed> {
  const changed = bare<Changed[]>([]);
  for (let index = 0; index < list.length; index++) changed[index] = change(list[index] as Item);
  return changed;
}
