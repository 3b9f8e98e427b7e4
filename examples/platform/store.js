// One tenant's key-value store, in memory. Its methods are called with whatever a plugin chooses.
import { deserialize, serialize } from 'node:v8';
import { grantContext, methods } from 'peerward/grants';
import { Refusal } from './errors.js';

const MAX_KEYS = 1000;
const MAX_VALUE_BYTES = 16 * 1024;

function checkKey(key) {
  if (typeof key !== 'string' || key.length > 256) {
    throw new Refusal(422, 'A key must be a string of up to 256 characters.');
  }
}

function encode(key, value) {
  checkKey(key);
  let bytes;
  try {
    bytes = serialize(value);
  } catch {
    throw new Refusal(422, 'A value cannot hold a function.');
  }
  if (bytes.length > MAX_VALUE_BYTES) {
    throw new Refusal(422, `A value may take ${MAX_VALUE_BYTES} bytes.`);
  }
  return bytes;
}

const decode = (bytes) => bytes && deserialize(bytes);

export class Store {
  #rows;

  /** `rows` stands for a database. */
  constructor(rows = new Map()) {
    this.#rows = rows;
  }

  get(key) {
    return decode(this.#read(key));
  }

  set(key, value) {
    this.#write(new Map([[key, encode(key, value)]]));
  }

  /** The plugin gets this as a stream. */
  async *entries() {
    for (const [key, bytes] of this.#query((rows) => [...rows])) yield [key, decode(bytes)];
  }

  /** Keeps all the writes of `work` or none. It runs again if something that it read has changed. */
  async transaction(work) {
    if (typeof work !== 'function') throw new Refusal(422, 'A transaction takes a function.');
    const { signal } = grantContext();
    for (;;) {
      const reads = new Map();
      const writes = new Map();
      const tx = {
        get: (key) => {
          if (!reads.has(key)) reads.set(key, this.#read(key));
          return decode(writes.get(key) ?? reads.get(key));
        },
        set: (key, value) => void writes.set(key, encode(key, value)),
      };
      const result = await work(methods(tx, ['get', 'set']));
      signal.throwIfAborted();
      if ([...reads].every(([key, bytes]) => this.#read(key) === bytes)) {
        this.#write(writes);
        return result;
      }
    }
  }

  #read(key) {
    checkKey(key);
    return this.#query((rows) => rows.get(key));
  }

  #write(writes) {
    const added = [...writes.keys()].filter((key) => !this.#read(key));
    if (this.#query((rows) => rows.size) + added.length > MAX_KEYS) {
      throw new Refusal(422, `The store may hold ${MAX_KEYS} keys.`);
    }
    for (const [key, bytes] of writes) this.#query((rows) => rows.set(key, bytes));
  }

  /** A plugin can catch a grant's error and read its message, so the database's own is kept in `cause`. */
  #query(use) {
    try {
      return use(this.#rows);
    } catch (cause) {
      throw new Error('The store failed.', { cause });
    }
  }
}
