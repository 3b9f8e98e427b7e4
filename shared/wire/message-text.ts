/**
 * Parses and encodes requests and responses, within a profile's size limits.
 * @module
 */
import { TextDecoder } from 'node:util';
import { digestOf } from '../digest.js';
import { quote, type Quote } from './canonical.js';
import { fitsIn, MAX_LEASE_BYTES } from './fields.js';
import { JsonReader, parseQuietly } from './json-reader.js';
import type { Profile } from './profiles.js';
import { Refusal } from './refusal.js';
import type { Field } from './schema.js';

export interface Format<Message> {
  name: 'request' | 'response';
  record: Field<Message>;
  canonical(message: Message, quoteContent?: Quote): string;
  contentKey: 'input' | 'output';
  /** What comes just before the content's opening quote in canonical text. */
  contentMark: string;
  /** A shortcut for the commonest valid, canonical envelope. */
  recognise?(envelope: string): Message | undefined;
}

export interface Parsed<Message> {
  message: Message;
  /** If true, the text was the canonical encoding. If false, it may still have been. */
  isCanonical: boolean;
}

/** `JSON.parse` builds whatever it is given, so it gets no more than this, apart from one string. */
const MAX_ENVELOPE_LENGTH = 32 * 1024;

/** Content is escaped this many characters at a time, so that encoding can stop at the ceiling. */
const CHUNK_LENGTH = 64 * 1024;

const LEASE_MARK = ',"lease_b64":"';
const MAX_LEASE_TAIL = LEASE_MARK.length + MAX_LEASE_BYTES + '"}'.length;

/** Finds every escape that the canonical encoding lacks, and harmlessly some text after an escaped `\`. */
const UNUSUAL_ESCAPE = /\\(?:\/|u(?!00(?:0[0-7bef]|1[0-9a-f])))/;

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export function aboveCeiling(what: string, profile: Profile, ceiling: keyof Profile): Refusal {
  return new Refusal(`${what} is above the profile's ${ceiling} ceiling of ${profile[ceiling]} bytes`);
}

export function checkContent(
  key: 'input' | 'output',
  content: string,
  digest: string | undefined,
  profile: Profile,
): void {
  if (!fitsIn(content, profile[key])) throw aboveCeiling(key, profile, key);
  if (digestOf(content) !== digest) throw new Refusal(`${key}_digest is not the digest of ${key}`);
}

/** Keeps a byte order mark, so that the parser refuses it. */
export function decodeUtf8(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new Refusal('it is not valid UTF-8');
  }
}

export function textOf(bytes: Uint8Array, name: 'request' | 'response', profile: Profile): string {
  if (bytes.length > profile[name]) throw aboveCeiling('its size', profile, name);
  return decodeUtf8(bytes);
}

export function parseStrictly<Message>(
  text: string,
  format: { name: string; record: Field<Message> },
): Message {
  if (text.startsWith('\ufeff')) throw new Refusal('it starts with a byte order mark');
  const reader = new JsonReader(text);
  const message = format.record.read(reader, `the ${format.name}`);
  reader.expectEnd();
  return message;
}

/** `JSON.parse` hides repeated keys and the spelling of numbers; text that encodes to itself hid nothing. */
function parseEnvelope<Message>(envelope: string, format: Format<Message>): Message | undefined {
  if (envelope.length > MAX_ENVELOPE_LENGTH) return undefined;
  const recognised = format.recognise?.(envelope);
  if (recognised !== undefined) return recognised;
  try {
    const message = format.record.from(parseQuietly(envelope), format.name);
    return format.canonical(message) === envelope ? message : undefined;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/**
 * The fast path, for text laid out canonically; `undefined` leaves the verdict to the strict parser.
 * The content is cut out and parsed alone, so that only the small envelope is encoded again.
 */
export function parseQuickly<Message>(text: string, format: Format<Message>): Parsed<Message> | undefined {
  const mark = text.indexOf(format.contentMark);
  const start = mark + format.contentMark.length;
  if (mark === -1 || text[start] !== '"') {
    const message = parseEnvelope(text, format);
    return message === undefined ? undefined : { message, isCanonical: true };
  }

  const tail = Math.max(start, text.length - MAX_LEASE_TAIL);
  const lease = format.name === 'request' ? text.indexOf(LEASE_MARK, tail) : -1;
  const end = lease === -1 ? text.length - 1 : lease;
  if (text[end - 1] !== '"') return undefined;
  const message = parseEnvelope(`${text.slice(0, start)}""${text.slice(end)}`, format);
  if (message === undefined) return undefined;

  const literal = text.slice(start, end);
  const content = parseQuietly(literal);
  if (typeof content !== 'string' || !content.isWellFormed()) return undefined;
  (message as Record<string, unknown>)[format.contentKey] = content;
  const hasNoEscape = literal.length === content.length + 2;
  return { message, isCanonical: hasNoEscape || !UNUSUAL_ESCAPE.test(literal) };
}

/** `text` must be well formed, as decoded UTF-8 always is. */
export function parse<Message>(text: string, format: Format<Message>): Parsed<Message> {
  return parseQuickly(text, format) ?? { message: parseStrictly(text, format), isCanonical: false };
}

/** The canonical text of a valid message. Escaping can grow content sixfold, so it stops at the ceiling. */
export function encode<Message>(message: Message, format: Format<Message>, profile: Profile): string {
  const ceiling = profile[format.name];
  const tooLarge = (): Refusal => aboveCeiling('its canonical encoding', profile, format.name);

  function quoteInChunks(content: string): string {
    if (content.length <= CHUNK_LENGTH) return quote(content);
    let escaped = '';
    let start = 0;
    while (start < content.length) {
      const splitsPair = (content.codePointAt(start + CHUNK_LENGTH - 1) ?? 0) > 0xffff;
      const end = start + CHUNK_LENGTH + (splitsPair ? 1 : 0);
      escaped += quote(content.slice(start, end)).slice(1, -1);
      if (escaped.length > ceiling) throw tooLarge();
      start = end;
    }
    return `"${escaped}"`;
  }

  const text = format.canonical(message, quoteInChunks);
  if (!fitsIn(text, ceiling)) throw tooLarge();
  return text;
}
