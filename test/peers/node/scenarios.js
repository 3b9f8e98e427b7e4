// Each operation uses Node's modules as programs do, and must give the same in a peer as on Node.
import assert from 'assert';
import strict from 'node:assert/strict';
import { Blob, isUtf8, transcode } from 'node:buffer';
import { createCipheriv, createHash } from 'node:crypto';
import EventEmitter, { addAbortListener, errorMonitor, on, once } from 'node:events';
import * as querystring from 'node:querystring';
import stream, { Duplex, PassThrough, Readable, Transform, Writable } from 'node:stream';
import consumers from 'node:stream/consumers';
import { finished, pipeline } from 'node:stream/promises';
import timers from 'node:timers';
import * as sleeps from 'node:timers/promises';
import util from 'node:util';
import { failed, outcome, plain } from './outcome.js';

const settled = (promise) => promise.then(plain, failed);
const codeOf = (promise) => promise.then(plain, (error) => failed(error).threw);

function checksum(items) {
  let sum = 0;
  for (let index = 0; index < items.length; index += 97) sum = (sum * 31 + items[index]) % 1_000_003;
  return [items.length, sum];
}

/** Long enough to cross to the worker in several pieces, whose ends fall inside characters. */
export function longConversions() {
  const text = `a${'é€😀'.repeat(60_000)}`;
  const bytes = Buffer.from(text);
  const base64 = bytes.toString('base64');
  const hex = bytes.toString('hex');
  const broken = Buffer.concat([bytes.subarray(0, 196_607), Buffer.alloc(9, 0x80), bytes.subarray(0, 100)]);
  return [
    checksum(bytes),
    Buffer.byteLength(text),
    bytes.toString() === text,
    Buffer.from(text, 'utf16le').toString('utf16le') === text,
    checksum(Buffer.from(base64)),
    checksum(Buffer.from(bytes.toString('base64url'))),
    checksum(Buffer.from(base64.replace(/.{76}/g, '$&\r\n'), 'base64')),
    checksum(Buffer.from(`${base64.slice(0, 300_002)}==${base64}`, 'base64')),
    checksum(Buffer.from(`${hex.slice(0, 300_001)}x${hex}`, 'hex')),
    checksum(Buffer.from(bytes.toString('latin1'), 'latin1')),
    broken.toString().slice(-70),
    [isUtf8(bytes), isUtf8(broken)],
    [bytes.compare(broken), broken.compare(bytes), bytes.equals(Buffer.from(hex, 'hex'))],
    Buffer.from(`\ufeff${text}\ud800`).toString().slice(0, 2),
  ];
}

export function buffers() {
  const whole = Buffer.from('hello');
  whole.subarray(1, 3).fill(0x2a);
  const copied = {};
  for (const name in Buffer) copied[name] = typeof Buffer[name];
  return plain([
    whole,
    whole.map((byte) => byte + 1),
    [whole instanceof Uint8Array, Buffer.isBuffer(new Uint8Array(1)), whole.constructor === Buffer],
    Buffer.from(JSON.parse(JSON.stringify(whole))),
    Buffer.from(new String('boxed')),
    Buffer.copyBytesFrom(new Uint16Array([1, 2, 3]), 1, 1),
    transcode(Buffer.from('é€'), 'utf8', 'latin1'),
    Buffer.from('aΩb', 'utf16le').indexOf('b', 0, 'utf16le'),
    `${whole} ${util.inspect({ whole })} ${util.inspect(Buffer.alloc(52))}`,
    copied,
  ]);
}

export async function orderOfTicks() {
  const order = [];
  const note = (name) => () => order.push(name);
  function queueAll(where) {
    Promise.resolve()
      .then(note(`${where} job`))
      .then(() => process.nextTick(note(`${where} tick from a job`)))
      .then(note(`${where} later job`));
    queueMicrotask(note(`${where} microtask`));
    process.nextTick(() => {
      order.push(`${where} tick`);
      queueMicrotask(note(`${where} job from a tick`));
      process.nextTick((name) => order.push(name), `${where} tick from a tick`);
    });
  }
  await null;
  queueAll('async');
  await new Promise((resolve) => {
    setTimeout(() => {
      setTimeout(resolve, 20);
      setImmediate(() => {
        queueAll('immediate');
        setImmediate(note('next round'));
      });
      setImmediate(note('second immediate'));
      clearImmediate(setImmediate(note('cleared')));
      queueAll('timer');
    });
  });
  await sleeps.setImmediate();
  await sleeps.setImmediate();
  return order;
}

export async function timerObjects() {
  const seen = [];
  clearTimeout(Number(setTimeout(() => seen.push('cleared by number'))));
  setTimeout(() => seen.push('closed'))
    .close()
    .refresh();
  const idle = setInterval(() => {}, 1000);
  seen.push(idle.hasRef(), idle.unref() === idle, idle.hasRef(), idle.ref().hasRef());
  timers.clearInterval(idle);
  await new Promise((resolve) => {
    let count = 0;
    const timer = setTimeout(
      function (word) {
        seen.push([word, this === timer]);
        if (++count < 3) timer.refresh();
        else resolve();
      },
      1,
      'again',
    );
  });
  return [
    seen,
    outcome(() => setTimeout('code')).threw,
    timers.setTimeout === setTimeout,
    global === globalThis,
  ];
}

export async function timerPromises() {
  const controller = new AbortController();
  const { signal } = controller;
  const stopped = codeOf(sleeps.setTimeout(60_000, 'late', { signal }));
  const beats = [];
  async function beat() {
    for await (const value of sleeps.setInterval(1, 'beat', { signal })) {
      if (beats.push(value) === 2) controller.abort();
    }
  }
  return [
    await sleeps.setTimeout(1, 'slept'),
    await util.promisify(setTimeout)(1, 'promisified'),
    await util.promisify(setImmediate)('soon'),
    await codeOf(sleeps.scheduler.wait(1)),
    await codeOf(beat()),
    beats.slice(0, 2),
    await stopped,
    await codeOf(sleeps.setImmediate(1, { signal })),
  ];
}

export async function waitingForEvents() {
  const emitter = new EventEmitter();
  const controller = new AbortController();
  const { signal } = controller;
  const seen = [];
  addAbortListener(signal, () => seen.push('aborted'));
  emitter.on(errorMonitor, (error) => seen.push(`monitored ${error.message}`));
  const waits = [
    once(emitter, 'a'),
    once(emitter, 'never'),
    once(new EventEmitter(), 'never', { signal }),
  ].map(codeOf);
  const heardAbort = once(signal, 'abort');
  const iterator = on(emitter, 'a');
  emitter.emit('a', 1, 2);
  emitter.emit('a', 3);
  emitter.emit('error', new TypeError('broken'));
  controller.abort();
  try {
    for await (const inputs of iterator) seen.push(inputs);
  } catch (error) {
    seen.push(error.message);
  }
  const capturing = new EventEmitter({ captureRejections: true }).on('a', () =>
    Promise.reject(new Error('late')),
  );
  capturing.emit('a');
  return [
    seen,
    await Promise.all(waits),
    (await heardAbort)[0].type,
    emitter.listenerCount('a') + emitter.listenerCount('error'),
    (await once(capturing, 'error'))[0].message,
    outcome(() => new EventEmitter().emit('error', { not: 'an error' })),
    outcome(() => emitter.on('a', 5)),
  ];
}

/** As through2 and split2 do. */
function Lines() {
  Transform.call(this, { readableObjectMode: true });
  this.rest = '';
}
util.inherits(Lines, Transform);
Lines.prototype._transform = function (chunk, _encoding, done) {
  const lines = (this.rest + chunk).split('\n');
  this.rest = lines.pop();
  for (const line of lines) this.push(line);
  setImmediate(done);
};
Lines.prototype._flush = function (done) {
  done(null, this.rest);
};

export async function streams() {
  const seen = [];
  const sink = new Writable({
    objectMode: true,
    highWaterMark: 1,
    write: (line, _encoding, done) => setTimeout(() => done(void seen.push(line))),
  });
  for (const name of ['pipe', 'finish', 'close']) sink.on(name, () => seen.push(name));
  await pipeline(Readable.from(['a\nb', 'c\nd']), new Lines(), sink);

  const split = new PassThrough({ encoding: 'utf8' });
  for (const byte of Buffer.from('é€')) split.write(Uint8Array.of(byte));
  const failing = new Transform({ transform: (_chunk, _encoding, done) => done(new RangeError('refused')) });
  const [near, far] = stream.duplexPair();
  near.end('across');
  async function* doubled(source) {
    for await (const number of source) yield number * 2;
  }
  // An error is emitted on a tick, which must not come before the jobs that add its listener.
  const destroyed = await (async () => new PassThrough().destroy(new Error('early')))();
  await null;
  return [
    await settled(finished(destroyed)),
    seen,
    await split.end().toArray(),
    await codeOf(util.promisify(stream.finished)(split)),
    await settled(pipeline(Readable.from(['a']), failing, new PassThrough())),
    await codeOf(pipeline(new PassThrough(), new PassThrough(), { signal: AbortSignal.abort() })),
    await codeOf(
      once(
        new PassThrough().end().on('finish', function () {
          this.write('late');
        }),
        'never',
      ),
    ),
    await Readable.from([1, 2, 3])
      .compose(doubled)
      .filter((number) => number > 2)
      .map(async (number) => number + 1)
      .toArray(),
    await new Promise((resolve) => far.once('data', (chunk) => resolve(String(chunk)))),
    await consumers.json(Readable.from(['{"a":', Buffer.from('1}')])),
    plain(await consumers.buffer(Readable.from(['é', Buffer.of(1)]))),
    [
      sink instanceof stream,
      sink instanceof EventEmitter,
      split instanceof Writable,
      stream.promises.pipeline === pipeline,
    ],
  ];
}

export async function webStreams() {
  const written = [];
  const source = Readable.toWeb(Readable.from([Buffer.from('a'), Buffer.from('b')], { objectMode: false }));
  await source.pipeTo(
    Writable.toWeb(
      new Writable({
        highWaterMark: 1,
        write: (chunk, _encoding, done) => setImmediate(done, void written.push(...chunk)),
      }),
    ),
  );
  const upper = new TransformStream({ transform: (chunk, out) => out.enqueue(chunk.toUpperCase()) });
  const collector = new WritableStream({
    write: (chunk) => void written.push(chunk),
    close: () => void written.push('closed'),
  });
  await pipeline(
    Readable.from(['c', 'd']),
    Duplex.fromWeb(upper, { objectMode: true }),
    Writable.fromWeb(collector, { objectMode: true }),
  );
  const broken = new ReadableStream({ pull: (controller) => controller.error(new RangeError('broken')) });
  const refusing = new WritableStream({ write: () => Promise.reject(new RangeError('refused')) });
  const cancelled = new PassThrough();
  await Readable.toWeb(cancelled).cancel();
  return [
    written,
    await consumers.text(new Blob(['through']).stream().pipeThrough(Duplex.toWeb(new PassThrough()))),
    await consumers.text(Readable.fromWeb(new Blob(['from a blob']).stream())),
    await consumers.text(Duplex.from(new Blob(['a duplex']))),
    await (await consumers.blob(Readable.from(['a ', 'blob']))).text(),
    await settled(Readable.fromWeb(broken).toArray()),
    await settled(pipeline(Readable.from(['a']), Writable.fromWeb(refusing))),
    await settled(
      Readable.toWeb(
        new Readable({
          read() {
            this.destroy(new RangeError('failed'));
          },
        }),
      )
        .getReader()
        .read(),
    ),
    cancelled.destroyed,
  ];
}

export async function utilities() {
  const halve = (number, done) => (number % 2 ? done(new RangeError('odd')) : done(null, number / 2));
  const custom = Object.assign(() => {}, { [util.promisify.custom]: async () => 'custom' });
  const calledBack = (action) =>
    new Promise((resolve) => util.callbackify(action)((error, value) => resolve(error?.code ?? value)));
  const controller = new AbortController();
  const aborted = util.aborted(controller.signal, {});
  controller.abort();
  await aborted;
  return [
    await util.promisify(halve)(4),
    await settled(util.promisify(halve)(3)),
    await util.promisify(custom)(),
    util.promisify(halve).name,
    await calledBack(async () => 'value'),
    await calledBack(() => Promise.reject(null)),
    util.format('%s has %d %j', 'it', 2, ['a'], new Map([[1, 2]])),
    util.inspect({ a: { b: { c: 1 } }, d: { [util.inspect.custom]: () => 'own' } }, { depth: 1 }),
    util.formatWithOptions({ colors: true }, '%O', 1),
    new util.TextDecoder().decode(new util.TextEncoder().encode('é')),
    util.debuglog('section').enabled,
    outcome(() => util.inherits(function () {}, {})),
    plain(querystring.parse('a=%41+b', null, null, { decodeURIComponent: (text) => `<${text}>` })),
  ];
}

export async function assertionsAboutErrors() {
  const thrower = (error) => () => {
    throw error;
  };
  const coded = Object.assign(new TypeError('bad input'), { code: 'E_BAD' });
  const fields = (action) => {
    try {
      return action() ?? 'passed';
    } catch (error) {
      const { name, code, operator, generatedMessage, message } = error;
      return [name, code, operator, error instanceof assert.AssertionError, generatedMessage, message].map(
        String,
      );
    }
  };
  const expectations = [
    TypeError,
    RangeError,
    /bad/,
    /good/,
    { code: 'E_BAD', message: /bad/ },
    () => true,
    () => 1,
  ];
  return [
    ...expectations.map((expected) => fields(() => assert.throws(thrower(coded), expected))),
    fields(() => assert.throws(thrower(coded), { code: 'E_OTHER' })).slice(0, 5),
    fields(() => assert.throws(() => {}, TypeError, 'mine')),
    fields(() => assert.doesNotThrow(thrower(coded))),
    fields(() => assert.doesNotThrow(thrower(coded), RangeError)),
    fields(() => assert(0, 'mine')),
    fields(() => assert(0, coded)),
    fields(() => assert.ok()),
    fields(() => assert.fail()),
    fields(() => assert.ifError(coded)),
    fields(() => assert.match('abc', /d/)),
    fields(() => assert.doesNotMatch('abc', /b/)),
    fields(() => strict.equal(1, '1')),
    await settled(assert.rejects(Promise.reject(coded), TypeError)),
    await settled(assert.rejects(async () => {})),
    await settled(assert.doesNotReject(Promise.reject(coded))),
  ];
}

export function factoriesWithNew() {
  const block = Buffer.alloc(16);
  return [
    new createHash('sha1').update(block).digest('hex'),
    new createCipheriv('aes-128-cbc', block, block).update(block).toString('hex'),
  ];
}

export async function chunksOfBodies() {
  const sizesOf = async (body) => (await Readable.fromWeb(body).toArray()).map(({ length }) => length);
  return [
    await sizesOf(new Blob(['a;1\n', 'b;22\n']).stream()),
    await sizesOf(new Response('a'.repeat(100_000)).body),
  ];
}
