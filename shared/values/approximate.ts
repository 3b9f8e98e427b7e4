/**
 * Gives any value a form that `encodeValue` accepts, for results that are read by a model and are better
 * approximated than refused. What has no such form becomes a mark in square brackets. It runs on both sides.
 * @module
 */
import { MAX_VALUE_DEPTH } from './format.js';
import { tagOf } from './refusal.js';

/** Most members that a walk visits. Getters and iterators can make up members without end. */
const MAX_MEMBERS = 8_000_000;

/**
 * What a member counts for when its object was met before, or when an iterator made it. These need no memory of
 * their own, so a small value can have any number of them.
 */
const UNFOLDED_WEIGHT = 8;

/** A string in an object that was met before counts as one member for each this many characters. */
const CHARACTERS_PER_MEMBER = 8;

const TOO_LARGE = '[cut: too large]';

const BOXES = new Set(['Number', 'String', 'Boolean', 'BigInt', 'Symbol']);

/** Is offered each object, and may give what stands in its place as it is. */
type Substitute = (value: object) => object | undefined;

interface Walk {
  substitute: Substitute | undefined;
  /** True while the walk is inside the object. */
  met: Map<object, boolean>;
  membersLeft: number;
}

/** Where a walk stands. */
interface Level {
  walk: Walk;
  depth: number;
  weight: number;
}

function approximateScalar(value: unknown): unknown {
  switch (typeof value) {
    case 'number':
      return Number.isFinite(value) ? value : null;
    case 'bigint':
    case 'symbol':
      return value.toString();
    case 'function':
      return '[Function]';
    default:
      return value;
  }
}

function approximateMember(member: unknown, key: string | number, level: Level): unknown {
  const { walk, weight } = level;
  walk.membersLeft -= weight;
  if (typeof member === 'string') {
    if (weight > 1) walk.membersLeft -= member.length / CHARACTERS_PER_MEMBER;
    return member;
  }
  if (typeof member !== 'object' || member === null) return approximateScalar(member);

  const isInside = walk.met.get(member);
  if (isInside) return '[Circular]';
  if (level.depth >= MAX_VALUE_DEPTH - 1) return '[cut: too deep]';
  walk.met.set(member, true);
  try {
    const inner = { walk, depth: level.depth + 1, weight: isInside === undefined ? weight : UNFOLDED_WEIGHT };
    return walk.substitute?.(member) ?? approximateObject(member, key, inner);
  } catch {
    // From a getter, a proxy, an iterator or `toJSON`.
    return '[unreadable]';
  } finally {
    walk.met.set(member, false);
  }
}

function approximateList(items: Iterable<unknown>, level: Level): unknown[] {
  const list: unknown[] = [];
  for (const item of items) {
    if (level.walk.membersLeft <= 0) {
      list.push(TOO_LARGE);
      break;
    }
    list.push(approximateMember(item, list.length, level));
  }
  return list;
}

function approximateRecord(entries: Iterable<[string, unknown]>, level: Level): object {
  const kept: [string, unknown][] = [];
  for (const [key, member] of entries) {
    if (level.walk.membersLeft <= 0) {
      kept.push([key, TOO_LARGE]);
      break;
    }
    kept.push([key, approximateMember(member, key, level)]);
  }
  // Unlike an assignment, this makes `__proto__` an ordinary key.
  return Object.fromEntries(kept);
}

function approximateError(error: Error & { status?: unknown; code?: unknown }): object {
  const { name, message, status, code } = error;
  const details = Object.entries({ status, code }).filter(
    ([, detail]) => typeof detail === 'string' || Number.isFinite(detail),
  );
  return { name: String(name), message: String(message), ...Object.fromEntries(details) };
}

function approximateMap(map: Map<unknown, unknown>, level: Level): unknown {
  for (const key of map.keys()) if (typeof key !== 'string') return approximateList(map, level);
  return approximateRecord(map as Map<string, unknown>, level);
}

function countBytes(bytes: Uint8Array, { walk, weight }: Level): Uint8Array {
  if (weight > 1) walk.membersLeft -= bytes.length / CHARACTERS_PER_MEMBER;
  return bytes;
}

function approximateObject(value: object, key: string | number, level: Level): unknown {
  const tag = tagOf(value);
  if (tag === 'Uint8Array' && ArrayBuffer.isView(value)) return countBytes(value as Uint8Array, level);
  // Before `toJSON`, which in HTTP clients' errors gives the whole request with its credentials.
  if (tag === 'Error' || value instanceof Error) return approximateError(value as Error);

  const { toJSON } = value as { toJSON?: unknown };
  if (typeof toJSON === 'function') {
    const form: unknown = toJSON.call(value, String(key));
    if (form !== value) return approximateMember(form, key, level);
  }
  if (Array.isArray(value)) return approximateList(value, level);
  if (BOXES.has(tag)) return approximateMember(value.valueOf(), key, level);

  switch (tag) {
    case 'Map':
    case 'Headers':
      return approximateMap(value as Map<unknown, unknown>, level);
    case 'Set':
      return approximateList(value as Set<unknown>, level);
    case 'RegExp':
    case 'URLSearchParams':
      return (value as RegExp | URLSearchParams).toString();
    case 'ArrayBuffer':
    case 'SharedArrayBuffer':
      return countBytes(new Uint8Array(value as ArrayBuffer).slice(), level);
    case 'DataView': {
      const { buffer, byteOffset, byteLength } = value as DataView;
      return countBytes(new Uint8Array(buffer, byteOffset, byteLength).slice(), level);
    }
  }
  const entries = ArrayBuffer.isView(value) ? [] : Object.entries(value);
  if (Symbol.iterator in value && (tag !== 'Object' || entries.length === 0)) {
    const weight = ArrayBuffer.isView(value) ? level.weight : UNFOLDED_WEIGHT;
    return approximateList(value as Iterable<unknown>, { ...level, weight });
  }
  return tag !== 'Object' && entries.length === 0 ? `[${tag}]` : approximateRecord(entries, level);
}

/**
 * A copy of `value` that JSON can hold, apart from bytes, which stay bytes. A Map with string keys becomes an object,
 * another Map a list of pairs, a Set or an iterator an array, `NaN` null, a bigint its digits, and an error its name and message.
 */
export function approximateValue(value: unknown, substitute?: Substitute): unknown {
  const walk = { substitute, met: new Map<object, boolean>(), membersLeft: MAX_MEMBERS };
  return approximateMember(value, '', { walk, depth: 0, weight: 1 });
}
