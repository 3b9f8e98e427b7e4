// One tenant's key-value store, in memory. Its methods are called with whatever a plugin chooses.
import { deserialize, serialize } from 'node:v8';
import { grantContext, methods } from 'peerward/grants';
import { Refusal } from './errors.js';

const MAX_KEYS = 1000;
const MAX_ENTRY_BYTES = 16 * 1024;

function encode(key, value) {
  if (typeof key !== 'string') throw new Refusal(422, 'A key must be a string.');
  const bytes = serialize(value);
  if (Buffer.byteLength(key) + bytes.length > MAX_ENTRY_BYTES) {
    throw new Refusal(422, `A key and its value may take ${MAX_ENTRY_BYTES} bytes.`);
  }
  return bytes;
}

const decode = (bytes) => bytes && deserialize(bytes);

export class Store {
  #rows = new Map();

  get(key) {
    return decode(this.#rows.get(key));
  }

  set(key, value) {
    this.#write(new Map([[key, encode(key, value)]]));
  }

  /** The plugin gets this as a stream. */
  async *entries() {
    for (const [key, bytes] of [...this.#rows]) yield [key, decode(bytes)];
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
          if (!reads.has(key)) reads.set(key, this.#rows.get(key));
          return decode(writes.get(key) ?? reads.get(key));
        },
        set: (key, value) => void writes.set(key, encode(key, value)),
      };
      const result = await work(methods(tx, ['get', 'set']));
      signal.throwIfAborted();
      if ([...reads].every(([key, bytes]) => this.#rows.get(key) === bytes)) {
        this.#write(writes);
        return result;
      }
    }
  }

  #write(writes) {
    const added = [...writes.keys()].filter((key) => !this.#rows.has(key));
    if (this.#rows.size + added.length > MAX_KEYS) {
      throw new Refusal(422, `The store may hold ${MAX_KEYS} keys.`);
    }
    for (const [key, bytes] of writes) this.#rows.set(key, bytes);
  }
}
