/**
 * How this binary lays out guest values in memory. Offsets are in 32-bit words from the start of a struct.
 * @module
 */

/** A value is two words: a payload and a tag. Any tag outside `first` to `last` is the top of a double. */
export const Tag = {
  first: -9,
  string: -7,
  rope: -6,
  object: -1,
  int: 0,
  bool: 1,
  null: 2,
  undefined: 3,
  last: 7,
} as const;

/** Added to a double's tag, this gives the double's upper 32 bits. */
export const DOUBLE_TAG_ADDEND = 0x7ff8000a;

export const VALUE_WORDS = 2;

/**
 * `header` holds the class in its upper half, and flags in the lower. `properties` points at values.
 * `state` is a date's time as a value, and points at the struct of a view, a buffer or a collection.
 */
export const ObjectField = {
  header: 2,
  shape: 3,
  properties: 4,
  state: 6,
  elements: 7,
  elementCount: 8,
} as const;
export const ObjectClass = {
  object: 1,
  array: 2,
  date: 10,
  arrayBuffer: 20,
  uint8Array: 24,
  map: 36,
  set: 37,
} as const;

/** Set while an array's elements are in one block, with no holes. */
export const DENSE_ARRAY = 0x10;

/** A shape lists an object's keys: after its hash table come two words for each, its flags and its atom. */
export const ShapeField = { hashMask: 4, keyCount: 6, prototype: 9, hashTable: 10 } as const;
export const KEY_WORDS = 2;
export const KeyFlag = { enumerable: 0x04 << 26, notPlainValue: 0x30 << 26 } as const;

/** An atom is the index of a key's string in the runtime's table. Negative ones are integer keys. */
export const RUNTIME_ATOM_TABLE = 142;
export const DELETED_KEY = 0;

/** `length` has its top bit set for UTF-16. `kinds` holds the atom's type in its top two bits, then the string's. */
export const StringField = { length: 0, kinds: 1, content: 6, sliceParent: 6, sliceStart: 7 } as const;
export const StringKind = { inline: 0, slice: 1 } as const;
export const STRING_ATOM = 1;

/** A rope is two strings or ropes that have not been joined yet. */
export const RopeField = { length: 0, left: 2, right: 4 } as const;

/** The runtime points at the `link` of its one context, which points at a prototype for each class, as values. */
export const RUNTIME_CONTEXTS = 147;
export const ContextField = { link: 3, prototypes: 12 } as const;

export const ViewField = { buffer: 3 } as const;

/** `maxLength` is -1 unless the buffer is resizable, and the low byte of `flags` is set once it is detached. */
export const BufferField = { maxLength: 1, flags: 2 } as const;

/** A `Map` or `Set` keeps its entries in a ring of links, of which its own `link` is one. */
export const CollectionField = { link: 1, size: 3 } as const;

/** From an entry's link. The low byte of `flags` is set in a deleted entry that an iterator still stands on. */
export const EntryField = { flags: -2, next: 1, key: 5, value: 7 } as const;
