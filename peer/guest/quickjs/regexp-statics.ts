/**
 * Stands in for `RegExp.$1` and its like until the lazy module that records matches is loaded.
 * @module
 */

/** Each property's names. */
export const REGEXP_STATICS = [
  ['input', '$_'],
  ['lastMatch', '$&'],
  ['lastParen', '$+'],
  ['leftContext', '$`'],
  ['rightContext', "$'"],
  ...Array.from('123456789', (digit) => [`$${digit}`]),
];

/** The module is loaded before any code that spells out one of the names, so only a computed name gets here. */
export function guardRegExpStatics(): void {
  const get = (): never => {
    throw new TypeError(
      'a peer records the last match only if its code names a property such as RegExp.$1; write the name out, or use the result of exec',
    );
  };
  for (const name of REGEXP_STATICS.flat()) {
    Reflect.defineProperty(RegExp, name, { get, set: () => undefined, configurable: true });
  }
}
