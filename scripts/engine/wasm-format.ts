/**
 * Reads and writes the outer structure of a WebAssembly binary: its numbers, lists and sections.
 * @module
 */

export type Bytes = number[];

export const SectionId = {
  type: 1,
  import: 2,
  function: 3,
  memory: 5,
  global: 6,
  export: 7,
  code: 10,
} as const;

const HEADER_BYTES = 8;

export class Reader {
  position = 0;

  constructor(readonly bytes: Uint8Array) {}

  get isDone(): boolean {
    return this.position >= this.bytes.length;
  }

  byte(): number {
    if (this.isDone) throw new Error('the binary ends too soon');
    return this.bytes[this.position++] as number;
  }

  /** Reads a LEB128 number. A signed one is passed over rightly, but its value is of no use. */
  number(): number {
    let value = 0;
    for (let weight = 1; ; weight *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * weight;
      if (byte < 0x80) return value;
    }
  }

  take(length: number): Uint8Array {
    return this.bytes.subarray(this.position, (this.position += length));
  }

  /** Reads a length, and then that many bytes. */
  sized(): Uint8Array {
    return this.take(this.number());
  }

  rest(): Uint8Array {
    return this.take(this.bytes.length - this.position);
  }

  /** Reads a count, and then that many items. */
  list<Item>(readItem: () => Item): Item[] {
    return Array.from({ length: this.number() }, readItem);
  }
}

export function unsigned(value: number): Bytes {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...unsigned(value >>> 7)];
}

/** For a value that is not negative. */
export function signed(value: number): Bytes {
  return value < 0x40 ? [value] : [(value & 0x7f) | 0x80, ...signed(value >>> 7)];
}

export function sized(content: Bytes): Bytes {
  return unsigned(content.length).concat(content);
}

export function list(items: Bytes[]): Bytes {
  return unsigned(items.length).concat(items.flat());
}

export class WasmModule {
  readonly #header: Uint8Array;
  readonly #sections: { id: number; content: Uint8Array }[] = [];

  constructor(binary: Uint8Array) {
    const reader = new Reader(binary);
    this.#header = reader.take(HEADER_BYTES);
    while (!reader.isDone) this.#sections.push({ id: reader.byte(), content: reader.sized() });
  }

  /** A section that the module lacks reads as an empty list. */
  read(id: number): Reader {
    return new Reader(this.#sections.find((section) => section.id === id)?.content ?? Uint8Array.of(0));
  }

  write(id: number, content: Bytes): void {
    // Up to the section of code, sections stand in the order of their ids.
    const index = this.#sections.findIndex((section) => section.id === id);
    const place = index === -1 ? this.#sections.findIndex((section) => section.id > id) : index;
    this.#sections.splice(place, index === -1 ? 0 : 1, { id, content: Uint8Array.from(content) });
  }

  /** Adds an entry to a section that is a list, and gives its place in that list. */
  append(id: number, entry: Bytes): number {
    const reader = this.read(id);
    const count = reader.number();
    this.write(id, [...unsigned(count + 1), ...reader.rest(), ...entry]);
    return count;
  }

  /** Imports come first in the numbering of functions and of globals. */
  countImports(): { functions: number; globals: number } {
    const reader = this.read(SectionId.import);
    const kinds = reader.list(() => readImport(reader));
    const count = (kind: string): number => kinds.filter((each) => each === kind).length;
    return { functions: count('function'), globals: count('global') };
  }

  /** How many parameters each of the module's own functions has. */
  countParameters(): number[] {
    const types = this.read(SectionId.type);
    const counts = types.list(() => {
      types.byte();
      const [parameters] = [types.sized(), types.sized()];
      return parameters.length;
    });
    const functions = this.read(SectionId.function);
    return functions.list(() => counts[functions.number()] as number);
  }

  toBytes(): Uint8Array {
    const sections = this.#sections.flatMap(({ id, content }) => [
      Uint8Array.of(id, ...unsigned(content.length)),
      content,
    ]);
    return Buffer.concat([this.#header, ...sections]);
  }
}

/** Passes over one import, and gives its kind. */
function readImport(reader: Reader): string {
  reader.sized();
  reader.sized();
  const kind = ['function', 'table', 'memory', 'global'][reader.byte()];
  if (kind === undefined) throw new Error('the binary has an unknown kind of import');
  if (kind === 'function') reader.number();
  if (kind === 'global') reader.take(2);
  if (kind === 'table') reader.byte();
  if (kind === 'table' || kind === 'memory') {
    const hasMaximum = reader.byte() === 1;
    reader.number();
    if (hasMaximum) reader.number();
  }
  return kind;
}
