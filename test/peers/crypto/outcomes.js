// Turns what a case gives or throws into JSON, so that a peer's can be compared with plain Node's.

export const bytes = (length, start = 1) => Uint8Array.from({ length }, (_, index) => start + index * 7);

export function hex(value) {
  const view = ArrayBuffer.isView(value) ? value : new Uint8Array(value);
  const octets = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  return Array.from(octets, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

function plain(value) {
  if (typeof value === 'bigint' || value === undefined) return String(value);
  if (typeof value !== 'object' || value === null) return value;
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer)
    return `${value.constructor.name} ${hex(value)}`;
  if (Array.isArray(value)) return value.map(plain);
  if (value[Symbol.toStringTag] === 'CryptoKey') {
    const { type, extractable, algorithm, usages } = value;
    return plain({ type, extractable, algorithm, usages: usages.toSorted() });
  }
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, plain(member)]));
}

/** Runs each case. The wording of errors changes with Node's version, so only their names and codes count. */
export async function outcomes(cases) {
  const results = {};
  for (const [name, run] of Object.entries(cases)) {
    try {
      results[name] = plain(await run());
    } catch (error) {
      results[name] = `threw ${error.name} ${error.code}`;
    }
  }
  return results;
}
