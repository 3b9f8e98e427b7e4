/**
 * What `Intl.Segmenter`'s `segment` gives. The worker sees the text through a window that moves on as the peer
 * iterates, so each bridged call is short and the whole takes linear time.
 * @module
 */
import { createMethod, defineMethod, defineTag, defineValue, wrongReceiver } from './members.js';

/**
 * The lengths of the segments at the start of `window` that later text cannot change. There may be none.
 * Where the granularity is `word`, the length of a segment that is not word-like is negative.
 */
export type FindSegments = (window: string, isLast: boolean) => number[];

/** In UTF-16 units. V8 copies the whole window for each segment, so a smaller one is quicker. */
const WINDOW_LENGTH = 256;

/** A dictionary looks at all the text between two spaces or punctuation marks, which should fit in one window. */
const WORD_WINDOW_LENGTH = 1024;

class SegmentedText {
  /** Where each segment found so far starts, and then where the last one ends. */
  readonly #starts = [0];
  readonly #isWordLike: boolean[] | undefined;
  readonly #text: string;
  readonly #find: FindSegments;

  constructor(text: string, isByWord: boolean, find: FindSegments) {
    this.#text = text;
    this.#isWordLike = isByWord ? [] : undefined;
    this.#find = find;
  }

  /** The segment with this number, counted from 0. */
  at(number: number): Intl.SegmentData | undefined {
    const input = this.#text;
    const index = this.#starts[number] as number;
    if (index === input.length) return undefined;
    if (number + 1 === this.#starts.length) this.#findMore();
    const segment = input.slice(index, this.#starts[number + 1]);
    const isWordLike = this.#isWordLike?.[number];
    return isWordLike === undefined ? { segment, index, input } : { segment, index, input, isWordLike };
  }

  containing(index: number): Intl.SegmentData | undefined {
    if (index < 0 || index >= this.#text.length) return undefined;
    const starts = this.#starts;
    while ((starts[starts.length - 1] as number) <= index) this.#findMore();
    let low = 0;
    let high = starts.length - 1;
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if ((starts[middle] as number) <= index) low = middle;
      else high = middle;
    }
    return this.at(low);
  }

  /** Widens the window until it gives a segment, or the worker refuses it. */
  #findMore(): void {
    const text = this.#text;
    let start = this.#starts[this.#starts.length - 1] as number;
    let lengths: number[] = [];
    for (
      let width = this.#isWordLike ? WORD_WINDOW_LENGTH : WINDOW_LENGTH;
      lengths.length === 0;
      width *= 2
    ) {
      lengths = this.#find(text.slice(start, start + width), start + width >= text.length);
    }
    for (let index = 0; index < lengths.length; index++) {
      const length = lengths[index] as number;
      this.#starts.push((start += length < 0 ? -length : length));
      this.#isWordLike?.push(length > 0);
    }
  }
}

const texts = new WeakMap<object, SegmentedText>();
const cursors = new WeakMap<object, { text: SegmentedText; number: number }>();

const languageIterator = Object.getPrototypeOf(Object.getPrototypeOf([].keys())) as object;
const iteratorPrototype = Object.create(languageIterator) as object;
defineMethod(iteratorPrototype, 'next', 0, (self) => {
  const cursor = cursors.get(self as object);
  if (!cursor) throw wrongReceiver('%SegmentIterator%.prototype.next', self);
  const value = cursor.text.at(cursor.number);
  if (value) cursor.number++;
  return { value, done: !value };
});
defineTag(iteratorPrototype, 'Segmenter String Iterator');

function textOf(self: unknown, member: string): SegmentedText {
  const text = texts.get(self as object);
  if (!text) throw wrongReceiver(member, self);
  return text;
}

const segmentsPrototype = {};
defineMethod(segmentsPrototype, 'containing', 1, (self, index) =>
  textOf(self, '%Segments%.prototype.containing').containing(Math.trunc(index as number) || 0),
);
defineValue(
  segmentsPrototype,
  Symbol.iterator,
  createMethod('[Symbol.iterator]', 0, (self) => {
    const iterator = Object.create(iteratorPrototype) as object;
    cursors.set(iterator, { text: textOf(self, '%SegmentIsPrototype%[@@iterator]'), number: 0 });
    return iterator;
  }),
);

export function createSegments(text: string, isByWord: boolean, find: FindSegments): object {
  const segments = Object.create(segmentsPrototype) as object;
  texts.set(segments, new SegmentedText(text, isByWord, find));
  return segments;
}
