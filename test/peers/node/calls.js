// Makes the calls that a test has generated. Values that JSON lacks come as `{ $: kind, of }`.
import assert from 'node:assert';
import buffer from 'node:buffer';
import EventEmitter from 'node:events';
import path from 'node:path';
import querystring from 'node:querystring';
import { StringDecoder } from 'node:string_decoder';
import url from 'node:url';
import util from 'node:util';
import { outcome } from './outcome.js';

class Point {}

const KINDS = {
  undefined: () => undefined,
  number: Number,
  bigint: BigInt,
  units: (codes) => String.fromCharCode(...codes),
  buffer: (bytes) => Buffer.from(bytes),
  bytes: (bytes) => new Uint8Array(bytes),
  floats: (items) => new Float64Array(items),
  arrayBuffer: (bytes) => new Uint8Array(bytes).buffer,
  view: (bytes) => new DataView(new Uint8Array(bytes).buffer),
  map: (entries) => new Map(entries),
  set: (items) => new Set(items),
  weakMap: () => new WeakMap(),
  date: (time) => new Date(time),
  regExp: (source) => new RegExp(source),
  boxed: Object,
  error: (message) => Object.assign(new RangeError(message), { stack: message }),
  point: (members) => Object.assign(new Point(), members),
  bare: (members) => Object.assign(Object.create(null), members),
  symbolKey: (value) => ({ [Symbol.for('key')]: value }),
  sparse: (length) => new Array(length),
  cycle: (members) => Object.assign(members, { self: members }),
  iterator: () => new Map().keys(),
  generator: () => (function* () {})(),
  asyncFunction: () => async () => {},
  url: (text) => new URL(text),
};

function revive(value) {
  if (Array.isArray(value)) return value.map(revive);
  if (typeof value !== 'object' || value === null) return value;
  if ('$' in value) return KINDS[value.$](revive(value.of));
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, revive(member)]));
}

function playEvents(steps) {
  const emitter = new EventEmitter().setMaxListeners(0);
  const heard = [];
  const listeners = [0, 1, 2].map((id) => (name) => heard.push([id, typeof name === 'string' && name]));
  for (const [method, name, id] of steps) {
    const result = emitter[method](name, ...(id === null ? [] : [listeners[id]]));
    heard.push(
      Array.isArray(result) ? result.map((each) => listeners.indexOf(each)) : result === emitter || result,
    );
  }
  return [heard, emitter.eventNames().sort(), emitter._eventsCount];
}

const SUBJECTS = {
  Buffer,
  buffer,
  assert,
  querystring,
  url,
  util,
  types: util.types,
  posix: path.posix,
  win32: path.win32,
  steps: {
    method: (target, name, ...inputs) => [target[name](...inputs), target, inputs],
    decode(encoding, chunks) {
      const decoder = new StringDecoder(encoding);
      return chunks.map((chunk) => decoder.write(chunk)).join('') + decoder.end();
    },
    fileUrl: (name) => url.fileURLToPath(url.pathToFileURL(name).href),
    passes: (name, ...inputs) => 'gave' in outcome(() => assert[name](...inputs)),
    events: playEvents,
  },
};

export function make(calls) {
  return calls.map(([name, ...inputs]) => {
    const [subject, member] = name.split('.');
    return outcome(() => SUBJECTS[subject][member](...revive(inputs)));
  });
}
