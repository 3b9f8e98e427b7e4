export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return (
    typeof value === 'object' && value !== null && typeof (value as { then?: unknown }).then === 'function'
  );
}

/** Goes on at once with a value, and later with a promise, so that what is synchronous stays so. */
export function after<Value>(value: Value | PromiseLike<Value>, next: (settled: Value) => unknown): unknown {
  return isThenable(value) ? Promise.resolve(value).then(next) : next(value);
}
