/**
 * Writes the buffers and views of one value. Bytes that nothing in the value shows are never written, because they
 * may be anyone's: Node cuts small buffers from one pool.
 * @module
 */
import { BYTES_KEY, type Base64 } from '../format.js';
import { Refusal } from '../refusal.js';
import { node, type Node } from './format.js';
import { readerOf, READERS } from './kinds.js';

// Taken now, because a peer may replace them later.
const NativeUint8Array = Uint8Array;
const NativeMap = Map;

const TYPED_ARRAY = Object.getPrototypeOf(Uint8Array.prototype) as object;
const typedArrayName = readerOf<string | undefined>(TYPED_ARRAY, Symbol.toStringTag);

/** A view, or the buffer itself. */
interface Part {
  kind: string;
  buffer: ArrayBuffer;
  offset: number;
  length: number;
}

function partReader(prototype: object): (view: object, kind: string) => Part {
  const bufferOf = readerOf<ArrayBuffer>(prototype, 'buffer');
  const offsetOf = readerOf<number>(prototype, 'byteOffset');
  const lengthOf = readerOf<number>(prototype, 'byteLength');
  return (view, kind) => ({ kind, buffer: bufferOf(view), offset: offsetOf(view), length: lengthOf(view) });
}

const readTypedArray = partReader(TYPED_ARRAY);
const readDataView = partReader(DataView.prototype);

function bytesOf({ buffer, offset, length }: Part): Uint8Array {
  return new NativeUint8Array(buffer, offset, length);
}

function attached(read: () => Part): Part {
  try {
    const part = read();
    bytesOf(part);
    return part;
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new Refusal('memory that has been detached; send it before it is transferred');
  }
}

/** The whole of the buffer that `parts` share, with zeros where none of them shows it. */
function shownBytes(parts: Part[]): Uint8Array {
  const whole = new NativeUint8Array((parts[0] as Part).buffer);
  if (parts.some(({ length }) => length === whole.length)) return whole;
  const shown = new NativeUint8Array(whole.length);
  let end = 0;
  for (const { offset, length } of parts.toSorted((first, second) => first.offset - second.offset)) {
    const start = offset > end ? offset : end;
    if (offset + length <= start) continue;
    end = offset + length;
    shown.set(whole.subarray(start, end), start);
  }
  return shown;
}

interface User extends Part {
  id: number;
  node: Node;
}

/** What a node says depends on the other users of its buffer, so each stays empty until `finish`. */
export class BufferWriter {
  readonly #users = new NativeMap<object, User[]>();

  addBuffer(buffer: ArrayBuffer & { resizable?: boolean }, id: number): Node {
    if (buffer.resizable)
      throw new Refusal('a resizable ArrayBuffer, which cannot be copied; send its slice()');
    const length = READERS.ArrayBuffer(buffer);
    const part = attached(() => ({ kind: 'ArrayBuffer', buffer, offset: 0, length }));
    return this.#add(buffer, part, id);
  }

  addView(view: object, id: number): Node {
    const name = typedArrayName(view);
    const part = attached(() => (name ? readTypedArray(view, name) : readDataView(view, 'DataView')));
    // Two of Node's Buffers that were cut from one pool have nothing to do with each other.
    const mayBePooled = name === 'Uint8Array' && 'readUInt8' in view && part.length < part.buffer.byteLength;
    return this.#add(mayBePooled ? view : part.buffer, part, id);
  }

  finish(base64: Base64): void {
    for (const users of this.#users.values()) {
      const first = users[0] as User;
      if (users.length === 1 && first.kind === 'Uint8Array') {
        first.node[BYTES_KEY] = base64.encode(bytesOf(first));
        continue;
      }
      for (const user of users) {
        const memory = user === first ? base64.encode(shownBytes(users)) : first.id;
        const place = user.kind === 'ArrayBuffer' ? [] : [user.offset, user.length];
        user.node[BYTES_KEY] = [user.kind, memory, ...place];
      }
    }
  }

  #add(owner: object, part: Part, id: number): Node {
    const user = { ...part, id, node: node([]) };
    const users = this.#users.get(owner);
    if (users) users.push(user);
    else this.#users.set(owner, [user]);
    return user.node;
  }
}
