/**
 * In a compartment a name that is not defined reads as `undefined`, so that a typing mistake or a missing
 * `Buffer` would pass in silence. This gives back the `ReferenceError`.
 * @module
 */

/** Words in strings and comments match too, and do no harm. */
const WORD = /(\btypeof[\s(]*)?(?<![\w$]|[^.]\.)([A-Za-z_$][\w$]*)/g;

/** Bounds the cost of a bundle that is mostly data. Later names read as `undefined`. */
const MAX_NAMES = 20_000;

/**
 * A scope between the bundle and its globals, with a getter for every word of the bundle that is not a global. A getter
 * cannot tell `typeof` from a use, so a name that is ever tested with `typeof` is left out.
 */
export function undefinedNames(code: string, globals: Record<string, unknown>): object {
  const names = new Set<string>();
  const tested = new Set<string>();
  for (const [, test, name = ''] of code.matchAll(WORD)) {
    if (test) tested.add(name);
    else if (names.size < MAX_NAMES) names.add(name);
  }

  function check(name: string): void {
    if (!(name in globals)) throw new ReferenceError(`${name} is not defined`);
  }

  const scope = Object.create(null) as object;
  for (const name of names) {
    if (tested.has(name) || name in globals) continue;
    Object.defineProperty(scope, name, {
      get() {
        check(name);
        return globals[name];
      },
      set(value) {
        check(name);
        globals[name] = value;
      },
    });
  }
  return scope;
}
