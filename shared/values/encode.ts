/**
 * Writes a value as text, refusing whatever JSON would lose without a word.
 * A walk finds what needs refusing or replacing and copies only that; the engine's own `JSON.stringify`
 * does the writing, since it is several times slower when given a replacer.
 * @module
 */
import { PeerwardError } from '../errors.js';
import { BYTES_KEY, MAX_VALUE_DEPTH, resemblesBytesKey, tooDeep, type Base64 } from './format.js';
import { below, Refusal, STREAM_ADVICE, tagOf, withArticle } from './refusal.js';
import { writeToken, type TokenFor } from './tokens.js';

// Taken now, because a peer may replace them later.
const { stringify } = JSON;
const { getPrototypeOf, keys: keysOf, prototype: objectPrototype } = Object;
const { isArray } = Array;

/**
 * Most members that a walk visits. No profile holds more, and a small graph that shares its members
 * can unfold into a tree of any size.
 */
const MAX_MEMBERS = 32_000_000;

/** Ancestors are searched for a cycle only below this depth, which every cycle soon passes. */
const CYCLE_CHECK_DEPTH = 24;

const ADVICE: Record<string, string> = {
  Map: 'use Object.fromEntries()',
  Set: 'spread it into an array',
  Promise: 'await it first',
  ...STREAM_ADVICE,
  ArrayBuffer: 'wrap it in a Uint8Array',
  Error: 'send its message',
};

type Key = string | number;

class CycleRefusal extends Refusal {
  /** Where the cycle first closes; the walk notices it further down. */
  depth = 0;
}

interface Walk {
  base64: Base64;
  subject: string;
  ancestors: object[];
  members: number;
  tokenFor: TokenFor | undefined;
}

function lostByJson(tag: string): Refusal {
  const advice = Object.hasOwn(ADVICE, tag) ? ADVICE[tag] : 'use a plain object or array';
  return new Refusal(`${withArticle(tag)}, which JSON would lose; ${advice}`);
}

function checkScalar(value: unknown): void {
  const type = typeof value;
  if (type === 'number' && !Number.isFinite(value)) {
    throw new Refusal(`${String(value)}, which JSON cannot hold; use null or a string`);
  }
  if (type === 'bigint') throw new Refusal('a bigint, which JSON cannot hold; use a string');
  if (type === 'function' || type === 'symbol')
    throw new Refusal(`a ${type}, which cannot cross; leave it out`);
}

function checkAncestry(value: object, depth: number, walk: Walk): void {
  if (depth >= MAX_VALUE_DEPTH) throw tooDeep(walk.subject);
  if (walk.ancestors.indexOf(value) === depth) return;
  const line = walk.ancestors.slice(0, depth + 1);
  const refusal = new CycleRefusal('a cycle back to an object that contains it; break the cycle');
  refusal.depth = line.findIndex((ancestor, index) => line.indexOf(ancestor) < index);
  throw refusal;
}

function withEscapedKeys(record: Record<string, unknown>, keys: string[]): Record<string, unknown> {
  return Object.fromEntries(keys.map((key) => [resemblesBytesKey(key) ? `$${key}` : key, record[key]]));
}

/**
 * Returns `value` itself if JSON writes it faithfully, and otherwise a stand-in that it does.
 * One function, with its commonest cases inline: in the interpreter each call costs time and stack.
 */
function prepare(value: unknown, key: Key, depth: number, walk: Walk, isJsonForm = false): unknown {
  if (walk.tokenFor && Object(value) === value && !isArray(value)) {
    const token = walk.tokenFor(value as object);
    if (token !== undefined) return writeToken(token);
  }
  if (typeof value !== 'object' || value === null) {
    checkScalar(value);
    return value;
  }
  const isList = isArray(value);
  const tag = isList || getPrototypeOf(value) === objectPrototype ? 'Object' : tagOf(value);
  if (tag === 'Uint8Array' && ArrayBuffer.isView(value)) {
    return { [BYTES_KEY]: walk.base64.encode(value as Uint8Array) };
  }
  const source = value as Record<Key, unknown>;
  const hasJsonForm = typeof source.toJSON === 'function';
  if (hasJsonForm && !isJsonForm) {
    return prepare((source.toJSON as (key: string) => unknown)(String(key)), key, depth, walk, true);
  }
  if (tag !== 'Object' && tag !== 'Module') {
    throw lostByJson(tag);
  }

  walk.ancestors[depth] = value;
  if (depth >= CYCLE_CHECK_DEPTH) checkAncestry(value, depth, walk);
  let keys = isList ? undefined : keysOf(value);
  const count = keys ? keys.length : (value as unknown[]).length;
  if ((walk.members += count) > MAX_MEMBERS) {
    throw new PeerwardError('ERR_LIMIT', `${walk.subject} is too large for any profile; send less at a time`);
  }

  let copy: Record<Key, unknown> | undefined;
  if (hasJsonForm) {
    // JSON applies toJSON once, so it must not find this one.
    keys = keys?.filter((name) => name !== 'toJSON');
    copy = shallowCopy(source, keys);
  }
  let needsEscapes = false;
  let memberKey: Key = 0;
  try {
    for (let index = 0, end = keys ? keys.length : count; index < end; index++) {
      memberKey = keys ? (keys[index] as string) : index;
      if (keys && (memberKey as string)[0] === '$') needsEscapes = true;
      const member = source[memberKey];
      if (typeof member === 'string' || (typeof member === 'number' && member - member === 0)) continue;
      if (typeof member === 'boolean') continue;
      const prepared = prepare(member, memberKey, depth + 1, walk);
      if (prepared !== member) (copy ??= shallowCopy(source, keys))[memberKey] = prepared;
    }
  } catch (error) {
    throw below(memberKey, error);
  }
  return needsEscapes && keys ? withEscapedKeys(copy ?? source, keys) : (copy ?? source);
}

function shallowCopy(source: Record<Key, unknown>, keys: string[] | undefined): Record<Key, unknown> {
  const copy = keys
    ? Object.fromEntries(keys.map((key) => [key, source[key]]))
    : Array.from(source as unknown as unknown[]);
  return copy as Record<Key, unknown>;
}

/** `subject` starts the path in a refusal, such as `input` in `input.items[2] is NaN`. */
export function encodeValue(value: unknown, subject: string, base64: Base64, tokenFor?: TokenFor): string {
  try {
    return stringify(prepare(value, '', 0, { base64, subject, ancestors: [], members: 0, tokenFor })) ?? '';
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const path = error instanceof CycleRefusal ? error.path.slice(0, error.depth) : error.path;
    throw error.toError(subject, path);
  }
}
