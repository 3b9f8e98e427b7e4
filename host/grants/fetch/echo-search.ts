/**
 * Finds secrets in an answer, whether it comes whole or in chunks that are cut anywhere. An answer is searched as
 * bytes, one character each, in time that is linear in its length for each spelling of a secret.
 * @module
 */
import { Buffer } from 'node:buffer';
import { MIN_SUBSTRING_LENGTH } from '../../support/redaction/call-secrets.js';
import { escapeRegExp, spellingsOf } from '../../support/redaction/literals.js';
import { fetchError } from './request.js';
import type { Incoming } from './response.js';

/** A shorter secret, such as `type`, may be in the name of an ordinary header. */
const MIN_LENGTH_IN_NAMES = 8;

/** Before a word there is no letter or digit, unless that ends an escape such as `%20` or `\n`. */
const WORD_START = String.raw`(?<=^|[^A-Za-z\d]|%[\dA-Fa-f]{2}|\\[nrt]|\\u[\dA-Fa-f]{4})`;
/** The end of a chunk does not end a word. */
const WORD_END = String.raw`(?=[^A-Za-z\d])`;
/** How far `WORD_START` looks back. */
const LONGEST_ESCAPE = 6;

/** Searched after the last byte, where it ends a word. No header's value has one. */
const END_MARK = '\n';

/** A server makes these up by itself, and they could match a short secret by chance. */
const GENERATED_HEADERS = ['connection', 'content-length', 'date', 'keep-alive'];

/** A server may repeat a secret's own bytes, or its UTF-8. */
function echoesOf(secrets: readonly string[]): string[] {
  const spellings = secrets.flatMap(spellingsOf);
  return [...new Set(spellings.flatMap((each) => [each, Buffer.from(each).toString('latin1')]))];
}

function withheld(status: number): Error {
  return fetchError(
    'ERR_DENIED',
    `the response (status ${status}) repeats the value of a header that the host attaches, so it is withheld`,
  );
}

/**
 * Takes the chunks of one answer in turn. Returns the longest end of the answer so far that could begin a secret,
 * or nothing once it has found a whole one.
 */
type Matcher = (chunk: string) => string | undefined;

/** The Knuth-Morris-Pratt search, whose only state between chunks is how much of the text has matched. */
class Substring {
  /** For each length of a match, the longest shorter match that ends at the same place. */
  readonly #fallbacks: Uint32Array;

  constructor(readonly text: string) {
    this.#fallbacks = new Uint32Array(text.length + 1);
    for (let at = 1; at < text.length; at++) {
      this.#fallbacks[at + 1] = this.#extend(this.#fallbacks[at]!, text.charCodeAt(at));
    }
  }

  start(): Matcher {
    const { text } = this;
    let matched = 0;
    return (chunk) => {
      for (let at = 0; at < chunk.length; at++) {
        if (matched === 0) at = chunk.indexOf(text[0]!, at);
        if (at === -1) break;
        matched = this.#extend(matched, chunk.charCodeAt(at));
        if (matched === text.length) return undefined;
      }
      return text.slice(0, matched);
    };
  }

  #extend(matched: number, code: number): number {
    let length = matched;
    while (length > 0 && this.text.charCodeAt(length) !== code) length = this.#fallbacks[length]!;
    return this.text.charCodeAt(length) === code ? length + 1 : 0;
  }
}

/** A secret of a few characters, which counts only as a whole word. */
class Word {
  readonly #whole: RegExp;
  readonly #begun: RegExp;

  constructor(readonly text: string) {
    const starts = Array.from(text, (_, at) => escapeRegExp(text.slice(0, at + 1)));
    this.#whole = new RegExp(WORD_START + escapeRegExp(text) + WORD_END, 'g');
    this.#begun = new RegExp(`${WORD_START}(?:${starts.join('|')})$`, 'g');
  }

  start(): Matcher {
    const { length } = this.text;
    let earlier = '';
    return (chunk) => {
      const window = earlier + chunk;
      this.#whole.lastIndex = Math.max(0, earlier.length - length);
      if (this.#whole.test(window)) return undefined;
      earlier = window.slice(-(length + LONGEST_ESCAPE));
      this.#begun.lastIndex = Math.max(0, window.length - length);
      return this.#begun.exec(window)?.[0] ?? '';
    };
  }
}

/** Each method throws `ERR_DENIED` for an echo. Cutting it out would pass off altered data as the server's. */
export class EchoSearch {
  readonly #patterns: (Substring | Word)[];

  /** `base` is a search whose secrets count too. */
  constructor(secrets: readonly string[], base?: EchoSearch) {
    const isShort = (secret: string): boolean => secret.length < MIN_SUBSTRING_LENGTH;
    this.#patterns = [
      ...(base ? base.#patterns : []),
      ...echoesOf(secrets.filter((secret) => !isShort(secret))).map((echo) => new Substring(echo)),
      ...echoesOf(secrets.filter(isShort)).map((echo) => new Word(echo)),
    ];
  }

  checkHead({ status, statusText, headers }: Incoming): void {
    const chosen = headers.filter(([name]) => !GENERATED_HEADERS.includes(name));
    this.#start(status)([statusText, ...chosen.map(([, value]) => value)].join('\n') + END_MARK);
    const names = headers.map(([name]) => name).join('\n');
    const isInNames = (pattern: Substring | Word): boolean =>
      pattern instanceof Substring &&
      pattern.text.length >= MIN_LENGTH_IN_NAMES &&
      names.includes(pattern.text);
    if (this.#patterns.some(isInNames)) throw withheld(status);
  }

  /** Yields the same bytes. Only those that could begin a secret wait for the next chunk. */
  async *checkBody(body: AsyncIterable<Buffer>, status: number): AsyncGenerator<Buffer> {
    if (this.#patterns.length === 0) {
      yield* body;
      return;
    }
    const search = this.#start(status);
    let held = '';
    for await (const chunk of body) {
      const stillHeld = search(chunk.toString('latin1'));
      const freeBytes = held.length + chunk.length - stillHeld.length;
      const ofHeld = Buffer.from(held.slice(0, freeBytes), 'latin1');
      const ofChunk = chunk.subarray(0, freeBytes - ofHeld.length);
      held = stillHeld;
      if (freeBytes > 0) yield ofHeld.length === 0 ? ofChunk : Buffer.concat([ofHeld, ofChunk]);
    }
    search(END_MARK);
    if (held !== '') yield Buffer.from(held, 'latin1');
  }

  /** One matcher for all the secrets, which throws where it finds one. */
  #start(status: number): (chunk: string) => string {
    const matchers = this.#patterns.map((pattern) => pattern.start());
    return (chunk) => {
      let longest = '';
      for (const matcher of matchers) {
        const begun = matcher(chunk);
        if (begun === undefined) throw withheld(status);
        if (begun.length > longest.length) longest = begun;
      }
      return longest;
    };
  }
}
