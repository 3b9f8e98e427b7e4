/**
 * Finds secrets in an answer, whether it comes whole or in chunks that are cut anywhere. An answer is searched as
 * bytes, one character each.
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

/** One spelling of a secret. */
interface Pattern {
  text: string;
  /** For a secret of a few characters, which counts only as a whole word. */
  word?: RegExp;
}

function wordPattern(text: string): Pattern {
  return { text, word: new RegExp(WORD_START + escapeRegExp(text) + WORD_END, 'g') };
}

/** The first `seenLength` characters of `window` have been searched before. */
function isIn(window: string, seenLength: number, { text, word }: Pattern): boolean {
  const from = Math.max(0, seenLength - text.length);
  if (!word) return window.includes(text, from);
  word.lastIndex = from;
  return word.test(window);
}

/** Each method throws `ERR_DENIED` for an echo. Cutting it out would pass off altered data as the server's. */
export class EchoSearch {
  readonly #patterns: Pattern[];
  readonly #longest: number;

  /** `base` is a search whose secrets count too. */
  constructor(secrets: readonly string[], base?: EchoSearch) {
    const isShort = (secret: string): boolean => secret.length < MIN_SUBSTRING_LENGTH;
    this.#patterns = [
      ...(base ? base.#patterns : []),
      ...echoesOf(secrets.filter((secret) => !isShort(secret))).map((text) => ({ text })),
      ...echoesOf(secrets.filter(isShort)).map(wordPattern),
    ];
    this.#longest = this.#patterns.reduce((most, { text }) => Math.max(most, text.length), 0);
  }

  checkHead({ status, statusText, headers }: Incoming): void {
    const chosen = headers.filter(([name]) => !GENERATED_HEADERS.includes(name));
    this.#start(status)([statusText, ...chosen.map(([, value]) => value)].join('\n') + END_MARK);
    const names = headers.map(([name]) => name).join('\n');
    const isInNames = ({ text, word }: Pattern): boolean =>
      !word && text.length >= MIN_LENGTH_IN_NAMES && names.includes(text);
    if (this.#patterns.some(isInNames)) throw withheld(status);
  }

  /**
   * Yields the same bytes. The end of an unfinished line waits for the next chunk, since it could begin a secret. Whether
   * it really does is not looked at: a peer with its own server could then guess a secret, byte by byte, from the delay.
   */
  async *checkBody(body: AsyncIterable<Buffer>, status: number): AsyncGenerator<Buffer> {
    if (this.#patterns.length === 0) {
      yield* body;
      return;
    }
    const search = this.#start(status);
    let held: Buffer = Buffer.alloc(0);
    for await (const chunk of body) {
      search(chunk.toString('latin1'));
      const bytes = held.length === 0 ? chunk : Buffer.concat([held, chunk]);
      const freeLength = Math.max(bytes.lastIndexOf(END_MARK) + 1, bytes.length - this.#longest);
      held = bytes.subarray(freeLength);
      if (freeLength > 0) yield bytes.subarray(0, freeLength);
    }
    search(END_MARK);
    if (held.length > 0) yield held;
  }

  /** Gives a function that takes the chunks of one answer in turn, and throws when it finds a secret. */
  #start(status: number): (chunk: string) => void {
    let earlier = '';
    return (chunk) => {
      const window = earlier + chunk;
      if (this.#patterns.some((pattern) => isIn(window, earlier.length, pattern))) throw withheld(status);
      earlier = window.slice(-(this.#longest + LONGEST_ESCAPE));
    };
  }
}
