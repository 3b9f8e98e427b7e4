/**
 * `node:util/types`. Node asks the engine what an object is. Here a built-in's own method is tried on it.
 * @module
 */
import type { Install } from '../../../lazy-modules/scope.js';
import { unavailableError } from '../errors.js';

type Test = (value: unknown) => boolean;

const TYPED_ARRAYS = [
  ...['Uint8', 'Uint8Clamped', 'Uint16', 'Uint32', 'Int8', 'Int16', 'Int32'],
  ...['Float16', 'Float32', 'Float64', 'BigInt64', 'BigUint64'],
];

const typedArrayPrototype = Object.getPrototypeOf(Uint8Array.prototype) as object;

function typedArrayName(value: unknown): unknown {
  return ArrayBuffer.isView(value) ? Reflect.get(typedArrayPrototype, Symbol.toStringTag, value) : undefined;
}

function tagged(...tags: string[]): Test {
  return (value) => tags.includes(Object.prototype.toString.call(value).slice('[object '.length, -1));
}

/** `member` is a getter or a method of the class that throws for anything but a real instance. */
function instanceOf(className: string, member: string): Test {
  const { prototype } = (Reflect.get(globalThis, className) ?? {}) as { prototype?: object };
  const hasTag = tagged(className);
  return (value) => {
    if (typeof value !== 'object' || value === null || !prototype) return false;
    // Throwing is slow, so most other objects are turned away first.
    if (!Object.prototype.isPrototypeOf.call(prototype, value) && !hasTag(value)) return false;
    try {
      const found: unknown = Reflect.get(prototype, member, value);
      if (typeof found === 'function') found.call(value);
      return true;
    } catch {
      return false;
    }
  };
}

function anyOf(tests: Record<string, Test>): Test {
  const list = Object.values(tests);
  return (value) => list.some((test) => test(value));
}

const BOXES = {
  isNumberObject: instanceOf('Number', 'valueOf'),
  isStringObject: instanceOf('String', 'valueOf'),
  isBooleanObject: instanceOf('Boolean', 'valueOf'),
  isBigIntObject: instanceOf('BigInt', 'valueOf'),
  isSymbolObject: instanceOf('Symbol', 'valueOf'),
};

const BUFFERS = {
  isArrayBuffer: instanceOf('ArrayBuffer', 'byteLength'),
  isSharedArrayBuffer: instanceOf('SharedArrayBuffer', 'byteLength'),
};

const hasErrorTag = tagged('Error', 'DOMException');

const types: Record<string, Test> = {
  ...BOXES,
  ...BUFFERS,
  isBoxedPrimitive: anyOf(BOXES),
  isAnyArrayBuffer: anyOf(BUFFERS),
  isDate: instanceOf('Date', 'getTime'),
  isRegExp: instanceOf('RegExp', 'source'),
  isMap: instanceOf('Map', 'size'),
  isSet: instanceOf('Set', 'size'),
  isWeakMap: instanceOf('WeakMap', 'has'),
  isWeakSet: instanceOf('WeakSet', 'has'),
  isPromise: (value) => value instanceof Promise,
  isNativeError: (value) => hasErrorTag(value) || (value instanceof Error && Symbol.toStringTag in value),
  isArgumentsObject: tagged('Arguments'),
  isAsyncFunction: tagged('AsyncFunction', 'AsyncGeneratorFunction'),
  isGeneratorFunction: tagged('GeneratorFunction', 'AsyncGeneratorFunction'),
  isGeneratorObject: tagged('Generator', 'AsyncGenerator'),
  isMapIterator: tagged('Map Iterator'),
  isSetIterator: tagged('Set Iterator'),
  isModuleNamespaceObject: tagged('Module'),
  isKeyObject: tagged('KeyObject'),
  isCryptoKey: tagged('CryptoKey'),
  isArrayBufferView: (value) => ArrayBuffer.isView(value),
  isTypedArray: (value) => typedArrayName(value) !== undefined,
  isDataView: (value) => ArrayBuffer.isView(value) && typedArrayName(value) === undefined,
  // Only a native addon can make one.
  isExternal: () => false,
  isProxy(value) {
    if (Object(value) !== value) return false;
    throw unavailableError('util.types.isProxy');
  },
};
for (const name of TYPED_ARRAYS)
  types[`is${name}Array`] = (value) => typedArrayName(value) === `${name}Array`;

export const install: Install = () => ({ 'node:util/types': types });
