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

function addMember(container: Container, key: string, value: unknown): void {
  if (Array.isArray(container)) return void container.push(value);
  // An assignment would give `__proto__` its special meaning.
  const name = isEscapedKey(key) ? key.slice(1) : key;
  Object.defineProperty(container, name, { value, writable: true, enumerable: true, configurable: true });
}

function reviveMember(member: unknown, depth: number, walk: Walk): unknown {
  return typeof member === 'object' && member !== null ? revive(member, depth, walk) : member;
}

class SlicedDecoder {
  value: unknown;
  readonly #text: string;
  readonly #walk: Walk;
  /** For each bracket that is open, outermost first: its position, and that of its latest comma or else itself. */
  readonly #openings: number[] = [];
  readonly #separators: number[] = [];
  /** The outermost of those, which have been cut. */
  readonly #containers: OpenContainer[] = [];
  /** Just past the bracket that closed the last of them. */
  #closedAt = 0;

  constructor(text: string, walk: Walk) {
    this.#text = text;
    this.#walk = walk;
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
    if (this.#openings.length > MAX_VALUE_DEPTH) throw tooDeep(this.#walk.subject);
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
      if (depth === 0) this.value = reviveMember(this.#parse(this.#text), 0, this.#walk);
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
    if (depth >= MAX_VALUE_DEPTH) throw tooDeep(this.#walk.subject);
    const opening = this.#openings[depth] as number;
    const value: Container = this.#text.charCodeAt(opening) === OPEN_ARRAY ? [] : {};
    this.#walk.objects++;
    const parent = this.#containers[depth - 1];
    if (parent) {
      // With `null` in this container's place, the parent's piece gives its key, if it has one.
      const piece = this.#parsePiece(parent, `${this.#text.slice(parent.readUpTo + 1, opening)} null`);
      addMember(parent.value, Object.keys(piece)[0] as string, value);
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
      for (const member of piece) addMember(value, '', reviveMember(member, depth + 1, this.#walk));
    } else {
      for (const key of Object.keys(piece))
        addMember(value, key, reviveMember(piece[key], depth + 1, this.#walk));
    }
    container.readUpTo = end;
  }

  #parsePiece({ value }: OpenContainer, members: string): Container {
    return this.#parse(Array.isArray(value) ? `[${members}]` : `{${members}}`) as Container;
  }

  #parse(text: string): unknown {
    return decodePlainValue(text, this.#walk.subject);
  }

  #checkBlankUpTo(end: number): void {
    if (!BLANK.test(this.#text.slice(this.#closedAt, end))) throw this.#notJson();
  }

  #notJson(): PeerwardError {
    return new PeerwardError('ERR_VALUE', `${this.#walk.subject} is not JSON text`);
  }
}

function* decodeInSlices(text: string, walk: Walk, use: (decoded: Decoded) => void): Slices {
  const decoder = new SlicedDecoder(text, walk);
  for (let at = decoder.readFrom(0); at !== undefined; at = decoder.readFrom(at)) yield;
  use({ value: decoder.value, objects: walk.objects });
}

/** Gives the value to `use`: at once if its text is short, and otherwise in the last of the slices returned. */
export function decodeThen(
  text: string,
  subject: string,
  use: (decoded: Decoded) => void,
): Slices | undefined {
  const walk = { subject, base64: nodeBase64, objects: 0 };
  if (text.length > SLICE_LENGTH && STARTS_CONTAINER.test(text)) return decodeInSlices(text, walk, use);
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
