/**
 * When V8's heap is full the process dies, but when an `ArrayBuffer` cannot be had V8 throws an error that
 * a peer could catch. This makes that fatal too, so that running out of memory is always `ERR_MEMORY`.
 * The limit itself is the operating system's or, where there is none, that of `memory-count.ts`.
 * @module
 */
import { types } from 'node:util';
import { dieOfMemory } from '../output.js';
import { interceptClass, interceptMembers, nameLike, type Constructor, type Method } from './intercept.js';
import { byteLengthOf, checkRoomFor, countGrowth, isCounting } from './memory-count.js';

const BUFFER_CLASS = /^(ArrayBuffer|(Big)?(Int|Uint|Float)\d+(Clamped)?Array)$/;

/** The methods that allocate without asking a `constructor`. */
const TYPED_ARRAY_METHODS = ['slice', 'map', 'filter', 'toReversed', 'toSorted', 'with'];
const TRANSFER_METHODS = ['transfer', 'transferToFixedLength'];

const REFUSAL = /^Array buffer allocation failed$|: Out of memory$/;

export function dieIfRefused(thrown: unknown): unknown {
  const message: unknown =
    types.isNativeError(thrown) && Object.getOwnPropertyDescriptor(thrown, 'message')?.value;
  if (typeof message === 'string' && REFUSAL.test(message)) dieOfMemory();
  return thrown;
}

function countedTransfer(native: Method): Method {
  return function transfer(this: unknown, ...inputs: never[]): unknown {
    const newLength: unknown = inputs[0];
    if (isCounting() && typeof newLength === 'number') checkRoomFor(newLength - byteLengthOf(this));
    return native.apply(this, inputs);
  };
}

function countedResize(native: Method): Method {
  return function resize(this: unknown, ...inputs: never[]): void {
    const oldLength = byteLengthOf(this);
    native.apply(this, inputs);
    if (isCounting()) countGrowth(this as ArrayBuffer, oldLength);
  };
}

/** Wraps those of these methods of `ArrayBuffer` that exist. */
function watchBufferMethods(names: string[], wrap: (native: Method) => Method): void {
  for (const name of names) {
    const native = Reflect.get(ArrayBuffer.prototype, name) as Method | undefined;
    if (native) Object.defineProperty(ArrayBuffer.prototype, name, { value: nameLike(wrap(native), native) });
  }
  interceptMembers(ArrayBuffer.prototype, names, dieIfRefused);
}

// As this module loads, which is before `ses` does: that wraps these methods, and fixes them for good.
interceptMembers(ArrayBuffer.prototype, ['slice'], dieIfRefused);
watchBufferMethods(['resize'], countedResize);
watchBufferMethods(TRANSFER_METHODS, countedTransfer);

/** Gives the constructors that a peer gets in place of the native ones. */
export function watchAllocations(): Record<string, Constructor> {
  interceptMembers(Object.getPrototypeOf(Uint8Array.prototype) as object, TYPED_ARRAY_METHODS, dieIfRefused);

  const constructors: Record<string, Constructor> = {};
  for (const name of Object.getOwnPropertyNames(globalThis).filter((each) => BUFFER_CLASS.test(each))) {
    const Native = Reflect.get(globalThis, name) as Constructor;
    const statics = Reflect.ownKeys(Native).filter((key) => !Object.hasOwn(class {}, key));
    constructors[name] = interceptClass(Native, statics, dieIfRefused);
  }
  return constructors;
}
