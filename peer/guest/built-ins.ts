/** True of every kind of typed array, though the type names one. */
export function isTypedArray(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && !(value instanceof DataView);
}

/** The primitive inside `new Number(1)` and its like. */
export function unbox(value: object): unknown {
  for (const Box of [Number, String, Boolean, BigInt, Symbol]) {
    if (value instanceof Box) return (Box.prototype as object).valueOf.call(value);
  }
  return undefined;
}
