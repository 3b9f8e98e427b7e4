/**
 * Decodes a value that a peer sent, a slice at a time. One megabyte of small objects with distinct keys holds
 * `JSON.parse` for 100 ms, which is too long to keep the application waiting.
 *
 * A scan follows the brackets, and cuts the text at commas. `JSON.parse` still reads, and so checks, every piece.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { decodePlainValue, isEscapedKey, revive, type Walk } from '../../../shared/values/decode.js';
import { MAX_VALUE_DEPTH, tooDeep } from '../../../shared/values/format.js';
import { nodeBase64 } from '../../../shared/values/node-base64.js';
import type { FromToken } from '../../../shared/values/tokens.js';
import type { Slices } from '../scheduling/paced-steps.js';

/** In characters. The slowest text of this length takes about 20 ms. */
export const SLICE_LENGTH = 128 * 1024;

const [QUOTE, BACKSLASH, COMMA] = [0x22, 0x5c, 0x2c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

const BLANK = /^[ \t\r\n]*$/;
const STARTS_CONTAINER = /^[ \t\r\n]*[[{]/;

export interface Decoded {
  value: unknown;
  /** How many objects and arrays it has. */
  objects: number;
}

type Container = unknown[] | Record<string, unknown>;

/** An array or object that was still open at a cut, and so is being filled piece by piece. */
interface OpenContainer {
  value: Container;
  /** The position of the bracket or comma after which its unread members begin. */
  readUpTo: number;
  /** Set from the start of a member that is itself an `OpenContainer`, until the comma or bracket after it. */
  isInMember: boolean;
}

function closingQuote(text: string, openingQuote: number): number {
  for (let at = text.indexOf('"', openingQuote + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

/** What becomes of the pieces that have been parsed. */
export interface Assembly {
  subject: string;
  /** Of the containers in the text. */
  maxDepth: number;
  member(parsed: unknown, depth: number): unknown;
  /** Hears of each container that is filled piece by piece. */
  begin(container: Container): void;
  define(record: object, key: string, value: unknown): void;
}

/** An assignment would give `__proto__` its special meaning. */
export function defineMember(record: object, key: string, value: unknown): void {
  Object.defineProperty(record, key, { value, writable: true, enumerable: true, configurable: true });
}

function reviveMember(member: unknown, depth: number, walk: Walk): unknown {
  return typeof member === 'object' && member !== null ? revive(member, depth, walk) : member;
}

function jsonAssembly(walk: Walk): Assembly {
  return {
    subject: walk.subject,
    maxDepth: MAX_VALUE_DEPTH,
    member: (parsed, depth) => reviveMember(parsed, depth, walk),
    begin: () => void walk.objects++,
    define: (record, key, value) => defineMember(record, isEscapedKey(key) ? key.slice(1) : key, value),
  };
}

class SlicedDecoder {
  value: unknown;
  readonly #text: string;
  readonly #assembly: Assembly;
  /** For each bracket that is open, outermost first: its position, and that of its latest comma or else itself. */
  readonly #openings: number[] = [];
  readonly #separators: number[] = [];
  /** The outermost of those, which have been cut. */
  readonly #containers: OpenContainer[] = [];
  /** Just past the bracket that closed the last of them. */
  #closedAt = 0;

  constructor(text: string, assembly: Assembly) {
    this.#text = text;
    this.#assembly = assembly;
  }

  /** Reads about one slice. Gives the position at which to go on, or nothing once `value` is whole. */
  readFrom(start: number): number | undefined {
    const text = this.#text;
    for (let at = start; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === QUOTE) at = closingQuote(text, at);
      else if (code === OPEN_ARRAY || code === OPEN_OBJECT) this.#open(at);
      else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) {
        if (this.#close(at)) return undefined;
      } else if (code === COMMA) {
        this.#separate(at);
        if (at - start < SLICE_LENGTH) continue;
        this.#cut();
        return at + 1;
      }
    }
    throw this.#notJson();
  }

  #open(at: number): void {
    // The deepest level may be the object that stands for bytes.
    if (this.#openings.length > this.#assembly.maxDepth) throw tooDeep(this.#assembly.subject);
    this.#openings.push(at);
    this.#separators.push(at);
  }

  #separate(at: number): void {
    const depth = this.#openings.length - 1;
    this.#separators[depth] = at;
    const container = this.#containers[depth];
    if (container?.isInMember) this.#leaveMember(container, at);
  }

  /** Says whether that was the end of the value. */
  #close(at: number): boolean {
    const depth = this.#openings.length - 1;
    this.#openings.pop();
    this.#separators.pop();
    if (depth >= this.#containers.length) {
      if (depth === 0) this.value = this.#assembly.member(this.#parse(this.#text), 0);
      return depth === 0;
    }
    const container = this.#containers.pop() as OpenContainer;
    if (Array.isArray(container.value) !== (this.#text.charCodeAt(at) === CLOSE_ARRAY)) throw this.#notJson();
    if (container.isInMember) this.#leaveMember(container, at);
    else this.#readMembers(container, depth, at);
    this.#closedAt = at + 1;
    if (depth === 0) this.#checkBlankUpTo(this.#text.length);
    return depth === 0;
  }

  /** Reads all that has been scanned, which ends at a comma. */
  #cut(): void {
    for (let depth = Math.max(0, this.#containers.length - 1); depth < this.#openings.length; depth++) {
      const container = (this.#containers[depth] ??= this.#startContainer(depth));
      const separator = this.#separators[depth] as number;
      if (separator > container.readUpTo) this.#readMembers(container, depth, separator);
    }
  }

  #startContainer(depth: number): OpenContainer {
    if (depth >= this.#assembly.maxDepth) throw tooDeep(this.#assembly.subject);
    const opening = this.#openings[depth] as number;
    const value: Container = this.#text.charCodeAt(opening) === OPEN_ARRAY ? [] : {};
    this.#assembly.begin(value);
    const parent = this.#containers[depth - 1];
    if (parent) {
      // With `null` in this container's place, the parent's piece gives its key, if it has one.
      const piece = this.#parsePiece(parent, `${this.#text.slice(parent.readUpTo + 1, opening)} null`);
      this.#add(parent.value, Object.keys(piece)[0] as string, value);
      parent.isInMember = true;
    } else {
      this.value = value;
    }
    return { value, readUpTo: opening, isInMember: false };
  }

  #leaveMember(container: OpenContainer, at: number): void {
    this.#checkBlankUpTo(at);
    container.readUpTo = at;
    container.isInMember = false;
  }

  #readMembers(container: OpenContainer, depth: number, end: number): void {
    const members = this.#text.slice(container.readUpTo + 1, end);
    if (BLANK.test(members)) throw this.#notJson();
    const piece = this.#parsePiece(container, members);
    const { value } = container;
    if (Array.isArray(piece)) {
      for (const member of piece) this.#add(value, '', this.#assembly.member(member, depth + 1));
    } else {
      for (const key of Object.keys(piece))
        this.#add(value, key, this.#assembly.member(piece[key], depth + 1));
    }
    container.readUpTo = end;
  }

  #add(container: Container, key: string, value: unknown): void {
    if (Array.isArray(container)) container.push(value);
    else this.#assembly.define(container, key, value);
  }

  #parsePiece({ value }: OpenContainer, members: string): Container {
    return this.#parse(Array.isArray(value) ? `[${members}]` : `{${members}}`) as Container;
  }

  #parse(text: string): unknown {
    return decodePlainValue(text, this.#assembly.subject);
  }

  #checkBlankUpTo(end: number): void {
    if (!BLANK.test(this.#text.slice(this.#closedAt, end))) throw this.#notJson();
  }

  #notJson(): PeerwardError {
    return new PeerwardError('ERR_VALUE', `${this.#assembly.subject} is not JSON text`);
  }
}

export function needsSlices(text: string): boolean {
  return text.length > SLICE_LENGTH && STARTS_CONTAINER.test(text);
}

export function* parseInSlices(text: string, assembly: Assembly): Generator<void, unknown> {
  const decoder = new SlicedDecoder(text, assembly);
  for (let at = decoder.readFrom(0); at !== undefined; at = decoder.readFrom(at)) yield;
  return decoder.value;
}

function* decodeInSlices(text: string, walk: Walk, use: (decoded: Decoded) => void): Slices {
  const value = yield* parseInSlices(text, jsonAssembly(walk));
  use({ value, objects: walk.objects });
}

/** Gives the value to `use`: at once if its text is short, and otherwise in the last of the slices returned. */
export function decodeThen(
  text: string,
  subject: string,
  use: (decoded: Decoded) => void,
  fromToken?: FromToken,
): Slices | undefined {
  const walk = { subject, base64: nodeBase64, objects: 0, fromToken };
  if (needsSlices(text)) return decodeInSlices(text, walk, use);
  const value = reviveMember(decodePlainValue(text, subject), 0, walk);
  use({ value, objects: walk.objects });
  return undefined;
}

/** About what V8 needs for an empty object and the slot that holds it. */
const OBJECT_BYTES = 64;

/** About how much memory the value that was decoded from `text` takes. */
export function memoryOf(text: string, { objects }: Decoded): number {
  return text.length + objects * OBJECT_BYTES;
}
