/**
 * Decodes a source map's `mappings` (ECMA-426) in short steps. A library does it in one, which for a large
 * bundle would block the host's event loop.
 * @module
 */

/** Work that pauses at each `yield`, so that the caller can let the event loop run. */
export type Steps<Result> = Generator<void, Result, void>;

/** A step reads about this many characters, which takes a millisecond or two. */
export const STEP_LENGTH = 256 * 1024;

/** All three count from 0. */
interface SourcePosition {
  source: number;
  line: number;
  column: number;
}

/** Takes a line and a column of the bundle, counted from 0. */
type FindPosition = (line: number, column: number) => SourcePosition | undefined;

/** Lines and segments together. Each takes 20 bytes for as long as the peer is loaded. */
const MAX_ENTRIES = 1_000_000;

/** A row of the table holds a line and a column of the bundle, and then a source with its line and column. */
const ROW_LENGTH = 5;
const NO_SOURCE = -1;

const COMMA = ','.charCodeAt(0);
const SEMICOLON = ';'.charCodeAt(0);

/** A digit holds five bits of a number, lowest first, and a sixth that says whether more digits follow. */
const DIGIT_BITS = 5;
const MORE_DIGITS = 1 << DIGIT_BITS;
const DIGITS = new Uint8Array(128);
for (const [value, digit] of [
  ...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/',
].entries())
  DIGITS[digit.charCodeAt(0)] = value;

class Decoder {
  readonly table: Int32Array;
  rows = 0;
  entries = 0;
  /** The row that is being read. Each number in the text is a difference from the row before. */
  readonly #row = new Int32Array(ROW_LENGTH);
  #numbersRead = 0;
  #bits = 0;
  #shift = 0;

  constructor(textLength: number) {
    // A segment takes at least two characters, with its separator.
    this.table = new Int32Array(ROW_LENGTH * Math.min(Math.ceil(textLength / 2), MAX_ENTRIES + 1));
  }

  read(text: string): void {
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code !== COMMA && code !== SEMICOLON) this.#readDigit(DIGITS[code] ?? 0);
      else if (++this.entries > MAX_ENTRIES) return;
      else this.endSegment(code === SEMICOLON);
    }
  }

  endSegment(endsLine: boolean): void {
    const row = this.#row;
    if (this.#numbersRead > 0) {
      const offset = ROW_LENGTH * this.rows++;
      for (let field = 0; field < ROW_LENGTH; field++) this.table[offset + field] = row[field]!;
      if (this.#numbersRead < ROW_LENGTH - 1) this.table[offset + 2] = NO_SOURCE;
    }
    this.#numbersRead = this.#bits = this.#shift = 0;
    if (!endsLine) return;
    row[0]!++;
    row[1] = 0;
  }

  #readDigit(digit: number): void {
    this.#bits |= (digit & (MORE_DIGITS - 1)) << this.#shift;
    this.#shift += DIGIT_BITS;
    if (digit & MORE_DIGITS) return;
    // The lowest bit is the sign. A fifth number would be that of a name, which is not needed.
    const size = this.#bits >>> 1;
    if (++this.#numbersRead < ROW_LENGTH) this.#row[this.#numbersRead]! += this.#bits & 1 ? -size : size;
    this.#bits = this.#shift = 0;
  }
}

/** A binary search for the last segment on the line that starts at or before the column. */
function find({ table, rows }: Decoder, line: number, column: number): SourcePosition | undefined {
  let [low, high] = [0, rows];
  while (low < high) {
    const middle = (low + high) >>> 1;
    const rowLine = table[middle * ROW_LENGTH]!;
    if (rowLine < line || (rowLine === line && table[middle * ROW_LENGTH + 1]! <= column)) low = middle + 1;
    else high = middle;
  }
  if (low === 0) return undefined;
  const row = table.subarray((low - 1) * ROW_LENGTH);
  const position = { source: row[2]!, line: row[3]!, column: row[4]! };
  const isValid = position.source >= 0 && position.line >= 0 && position.column >= 0;
  return row[0] === line && isValid ? position : undefined;
}

/** Gives `undefined` if there are too many entries. */
export function* decodeMappings(mappings: string): Steps<FindPosition | undefined> {
  const decoder = new Decoder(mappings.length);
  for (let start = 0; start < mappings.length; start += STEP_LENGTH) {
    decoder.read(mappings.slice(start, start + STEP_LENGTH));
    if (decoder.entries > MAX_ENTRIES) return undefined;
    yield;
  }
  decoder.endSegment(true);
  return (line, column) => find(decoder, line, column);
}
