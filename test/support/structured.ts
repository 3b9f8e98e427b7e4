import { types } from 'node:util';
import fc from 'fast-check';

const VIEWS = [
  ...[Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array],
  ...[Float32Array, Float64Array, BigInt64Array, BigUint64Array, DataView],
];
const ERRORS = [Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

const text = fc.oneof(
  fc.string({ maxLength: 4 }),
  fc.constantFrom('\ud800', 'a\udc00', '\0', '😀', '$bytes'),
);
const key = fc.constantFrom(
  'a',
  'b',
  '',
  '0',
  '7',
  '4294967295',
  '__proto__',
  'toJSON',
  '$bytes',
  '$$bytes',
  '\ud800',
);
const primitive = fc.oneof(
  text,
  fc.double(),
  fc.bigInt(),
  fc.boolean(),
  fc.constantFrom(0, -0, NaN, -Infinity),
);
const memory = fc.uint8Array({ minLength: 24, maxLength: 24 });

function withFields(owner, fields) {
  for (const [name, value] of fields)
    Object.defineProperty(owner, name, { value, enumerable: true, writable: true, configurable: true });
  return owner;
}

class Point {}

/** Stands where `link` will put one of the value's own objects. */
class Link {
  constructor(readonly to) {}
}

const { tree } = fc.letrec((tie) => {
  const fields = fc.array(fc.tuple(key, tie('tree')), { maxLength: 3 });
  const list = fc.array(tie('tree'), { maxLength: 4 });
  const leaf = fc.oneof(
    primitive,
    primitive.map(Object),
    fc.constantFrom(null, undefined),
    fc.nat().map((to) => new Link(to)),
    fc.date({ noInvalidDate: false }),
    fc
      .tuple(fc.constantFrom('', 'a/\n', '\\p{L}+'), fc.constantFrom('', 'gi', 'dsuy'))
      .map((parts) => RegExp(...parts)),
    fc.tuple(fc.constantFrom(...VIEWS), memory).map(([View, bytes]) => new View(bytes.slice().buffer)),
    fc
      .tuple(fc.array(fc.constantFrom(...VIEWS), { maxLength: 3 }), memory, fc.nat(3))
      .map(([views, bytes, at]) => {
        const { buffer } = bytes.slice();
        return views.map((View, index) => new View(buffer, 8 * index, 1)).toSpliced(at, 0, buffer);
      }),
  );
  return {
    tree: fc.oneof(
      { maxDepth: 4, depthSize: 'medium' },
      { arbitrary: leaf, weight: 4 },
      list,
      fields.map((entries) => withFields({}, entries)),
      fields.map((entries) => withFields(new Point(), entries)),
      fc.tuple(fc.nat(9), fields).map(([length, entries]) => withFields(new Array(length), entries)),
      list.map((members) => new Set(members)),
      fc.array(fc.tuple(tie('tree'), tie('tree')), { maxLength: 3 }).map((entries) => new Map(entries)),
      fc
        .tuple(fc.constantFrom(...ERRORS), fc.option(text, { nil: undefined }), list)
        .map(([Class, message, causes]) => new Class(message, causes.length > 0 ? { cause: causes[0] } : {})),
    ),
  };
});

/** Replaces each `Link` in a property by an object that came before it, which makes shared and cyclic references. */
function link(root) {
  const met = [];
  function visit(owner) {
    if (typeof owner !== 'object' || owner === null || met.includes(owner)) return;
    met.push(owner);
    if (owner instanceof Map || owner instanceof Set) [...owner].flat().forEach(visit);
    for (const name of Object.keys(owner)) {
      if (owner[name] instanceof Link) owner[name] = met[owner[name].to % met.length];
      else visit(owner[name]);
    }
  }
  visit(root);
  return root;
}

export const structuredValue = fc.oneof(tree, fc.array(tree, { minLength: 2, maxLength: 5 })).map(link);

/** All that can be observed of a value but errors' stacks, as a list with one entry for each object. */
export function graphOf(root) {
  const ids = new Map();
  function name(value) {
    if (typeof value !== 'object' || value === null) return value;
    if (!ids.has(value)) ids.set(value, ids.size);
    return { id: ids.get(value) };
  }
  function contentOf(object) {
    if (ArrayBuffer.isView(object)) return [object.buffer, object.byteOffset, object.byteLength];
    if (types.isArrayBuffer(object)) return [...new Uint8Array(object)];
    if (types.isMap(object)) return [...object].flat();
    if (types.isSet(object)) return [...object];
    if (types.isRegExp(object)) return [object.source, object.flags];
    if (types.isDate(object) || types.isBoxedPrimitive(object)) return [object.valueOf()];
    const keys = Object.getOwnPropertyNames(object).filter((own) => own !== 'stack');
    return keys.flatMap((own) => [own, object[own], Object.prototype.propertyIsEnumerable.call(object, own)]);
  }
  const graph = [name(root)];
  for (const object of ids.keys())
    graph.push([Object.getPrototypeOf(object).constructor.name, ...contentOf(object).map(name)]);
  return graph;
}
