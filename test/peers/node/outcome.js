// Turns what an action gives or throws into plain data, in the same way on Node and in a peer.

export function plain(value) {
  if (value instanceof Uint8Array) return `${value.constructor.name} ${Array.from(value)}`;
  if (Array.isArray(value)) return Array.from(value, plain);
  if (typeof value === 'object' && value !== null) {
    return [
      Object.getPrototypeOf(value) ? 'object' : 'bare',
      ...Object.keys(value)
        .sort()
        .map((key) => [key, plain(value[key])]),
    ];
  }
  return typeof value === 'string'
    ? JSON.stringify(value)
    : `${Object.is(value, -0) ? '-' : ''}${String(value)}`;
}

export function failed(error) {
  return { threw: `${error.name} ${error.code}`, message: error.message };
}

export function outcome(action) {
  try {
    return { gave: plain(action()) };
  } catch (error) {
    return failed(error);
  }
}
