/** Each way to hold memory outside V8's heap. `hoard` keeps 512 MB unless it is stopped. */
const MB = 2 ** 20;
const PIECE = 4 * MB;

const filled = (buffer) => new Uint8Array(buffer).fill(1);
const piece = filled(new ArrayBuffer(PIECE));
const text = 'abcd'.repeat(MB);

/** Its copies are made by V8's own constructor. */
const withoutSpecies = Object.defineProperty(piece.slice(), 'constructor', { value: undefined });

class Understated extends Uint8Array {
  get byteLength() {
    return 0;
  }
}

function resized() {
  const buffer = new ArrayBuffer(0, { maxByteLength: PIECE });
  buffer.resize(PIECE);
  return buffer;
}

const WAYS = {
  buffer: () => new ArrayBuffer(PIECE),
  typedArray: () => new Float64Array(PIECE / 8),
  subclass: () => new Understated(PIECE),
  resizable: () => new ArrayBuffer(PIECE, { maxByteLength: PIECE }),
  shared: () => new SharedArrayBuffer(PIECE),
  resize: resized,
  transfer: () => new ArrayBuffer(1).transfer(PIECE),
  bufferSlice: () => piece.buffer.slice(0),
  slice: () => withoutSpecies.slice(),
  map: () => withoutSpecies.map((byte) => byte),
  toReversed: () => piece.toReversed(),
  from: () => Uint8Array.from(piece),
  encode: () => new TextEncoder().encode(text),
  decode: () => new TextDecoder('utf-16le').decode(piece),
  clone: () => structuredClone({ nested: [piece] }),
};

export const ways = () => Object.keys(WAYS);

export function hoard(way) {
  const kept = [];
  try {
    while (kept.length < 128) kept.push(WAYS[way]());
  } catch (error) {
    return `caught ${error}`;
  }
  return kept.length;
}

export async function hoardAnswers(_, host) {
  const kept = [];
  while (kept.length < 400) kept.push(await host.bytes());
  return kept.length;
}

export async function hoardAcrossAwaits() {
  const kept = [];
  while (kept.length < 128) kept.push(await new Promise((done) => setTimeout(done, 0, WAYS.buffer())));
  return kept.length;
}

/** One built-in that needs 512 MB before it returns. */
export const fillAtOnce = () => new Float64Array(Object.create({ length: 64 * MB })).length;

export const flattenAtOnce = () => text.repeat(120).indexOf('x');

export function churn(way) {
  for (let count = 0; count < 64; count++) WAYS[way]();
  return 'done';
}
