const KEPT_BYTES = 128 * 1024;

/** Text up to this length is copied by a loop; for longer text, the fixed cost of Node's own functions pays. */
const SHORT_TEXT = 200;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;

/** A buffer for JSON text that is written piece by piece. */
export class JsonOutput {
  length = 0;
  readonly #kept = Buffer.allocUnsafeSlow(KEPT_BYTES);
  #bytes = this.#kept;

  /** Returns the text, and makes the buffer empty. */
  take(): string {
    const text = this.#bytes.toString('utf8', 0, this.length);
    this.clear();
    return text;
  }

  clear(): void {
    this.length = 0;
    this.#bytes = this.#kept;
  }

  byte(code: number): void {
    this.#reserve(1)[this.length++] = code;
  }

  ascii(text: string): void {
    const bytes = this.#reserve(text.length);
    for (let index = 0; index < text.length; index++) bytes[this.length++] = text.charCodeAt(index);
  }

  quoted(text: string): void {
    const json = JSON.stringify(text);
    this.length += this.#reserve(Buffer.byteLength(json)).write(json, this.length);
  }

  base64(source: Buffer, start: number, count: number): void {
    const text = source.toString('base64', start, start + count);
    this.length += this.#reserve(text.length).write(text, this.length, 'latin1');
  }

  /** Writes Latin-1 text as a JSON string if it is short and needs no escape, and says whether it did. */
  quotedIfSimple(source: Buffer, start: number, count: number): boolean {
    if (count > SHORT_TEXT) return false;
    const bytes = this.#reserve(count + 2);
    let end = this.length;
    bytes[end++] = QUOTE;
    for (let index = start; index < start + count; index++) {
      const code = source[index] as number;
      if (code < 0x20 || code > 0x7e || code === QUOTE || code === BACKSLASH) return false;
      bytes[end++] = code;
    }
    bytes[end++] = QUOTE;
    this.length = end;
    return true;
  }

  #reserve(count: number): Buffer {
    if (this.length + count > this.#bytes.length) {
      const larger = Buffer.allocUnsafeSlow(
        Math.max(2 * this.#bytes.length, this.length + count + KEPT_BYTES),
      );
      this.#bytes.copy(larger, 0, 0, this.length);
      this.#bytes = larger;
    }
    return this.#bytes;
  }
}
