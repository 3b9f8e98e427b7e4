// Events, signals, ports and clones. A test runs each in a peer and on plain Node, and compares the answers.
import { chunksOf, outcomesOf } from './outcome.js';

export function listeners() {
  const target = new (class Clock extends EventTarget {})();
  const controller = new AbortController();
  const seen = [];
  const plain = (event) => seen.push(['plain', event.eventPhase, event.currentTarget === target]);
  const removed = () => seen.push('removed');
  target.addEventListener('tick', plain);
  target.addEventListener('tick', plain);
  target.addEventListener('tick', () => target.removeEventListener('tick', removed));
  target.addEventListener('tick', removed);
  target.addEventListener('tick', () => seen.push('once'), { once: true });
  target.addEventListener('tick', () => seen.push('until aborted'), { signal: controller.signal });
  target.addEventListener('tick', { handleEvent: (event) => seen.push(event.detail ?? 'no detail') });
  target.addEventListener('tick', (event) => event.preventDefault());
  target.addEventListener('tick', (event) => event.stopImmediatePropagation());
  target.addEventListener('tick', () => seen.push('stopped'));
  const event = new CustomEvent('tick', { detail: { at: 1 }, cancelable: true });
  seen.push(target.dispatchEvent(event));
  controller.abort();
  seen.push(target.dispatchEvent(new Event('tick')));
  const { type, defaultPrevented, isTrusted, bubbles, currentTarget } = event;
  return [seen, type, defaultPrevented, isTrusted, bubbles, currentTarget, `${event}`, Event.AT_TARGET];
}

export function mistakes() {
  const target = new EventTarget();
  const attempts = [
    () => new Event(),
    () => new Event('a', 1),
    () => target.addEventListener('a'),
    () => target.addEventListener('a', 'b'),
    () => target.addEventListener('a', () => {}, { signal: {} }),
    () => target.dispatchEvent({ type: 'a' }),
    () => new AbortSignal(),
    () => AbortSignal.any([1]),
    () => AbortSignal.timeout(-1),
    () => new Performance(),
  ];
  return outcomesOf(attempts, 'code');
}

export function signals() {
  const controller = new AbortController();
  const any = AbortSignal.any([AbortSignal.any([controller.signal]), new AbortController().signal]);
  const seen = [];
  controller.signal.onabort = (event) => seen.push([event instanceof Event, event.isTrusted, event.type]);
  any.addEventListener('abort', ({ target }) => seen.push(target.reason.name));
  controller.abort();
  controller.abort('again');
  return [seen, any instanceof EventTarget, any.reason instanceof DOMException, any.reason.code];
}

export async function ports() {
  const { port1, port2 } = new MessageChannel();
  const inner = new MessageChannel();
  const seen = [];
  const sent = { list: [1] };
  inner.port1.postMessage('sent before the transfer');
  port1.postMessage(sent);
  port1.postMessage({ port: inner.port2 }, [inner.port2]);
  sent.list.push(2);
  const moved = await new Promise((resolve) => {
    port2.onmessage = (event) => {
      seen.push([event instanceof MessageEvent, event.data.list ?? null, event.ports.length]);
      if (event.data.port) resolve(event.data.port);
    };
    void Promise.resolve().then(() => seen.push('jobs come first'));
  });
  seen.push(moved instanceof MessagePort, await new Promise((resolve) => moved.once('message', resolve)));
  inner.port1.close();
  port1.close();
  seen.push(await new Promise((resolve) => port2.addEventListener('close', ({ type }) => resolve(type))));
  const { data, origin, lastEventId, source } = new MessageEvent('message', { data: 0, lastEventId: 7 });
  return [seen, data, origin, lastEventId, source];
}

export async function clones() {
  const blob = structuredClone({ blob: new Blob(['é'], { type: 'A/b' }) }).blob;
  const error = structuredClone(Object.assign(new RangeError('far', { cause: [1] }), { extra: 1 }));
  const bytes = new Uint8Array([1, 2]);
  const moved = structuredClone([bytes, bytes.buffer], { transfer: [bytes.buffer] });
  const source = ReadableStream.from(['a', 'b']);
  const stream = structuredClone(source, { transfer: [source] });
  const buffer = new ArrayBuffer(1);
  const refused = [
    () => 1,
    Symbol('a'),
    new WeakSet(),
    (function* () {})(),
    new Intl.Collator(),
    [].values(),
  ];
  return [
    [blob instanceof Blob, blob.type, await blob.text()],
    [error instanceof RangeError, error.message, error.cause, 'extra' in error],
    [[...moved[0]], moved[0].buffer === moved[1]],
    [source.locked, await chunksOf(stream)],
    await outcomesOf(refused.map((value) => () => structuredClone(value))),
    await outcomesOf([() => structuredClone(buffer, { transfer: [buffer, buffer] })]),
  ];
}

export function exceptions() {
  const error = new DOMException('too late', 'TimeoutError');
  return [
    [error instanceof Error, `${error}`, error.code, Object.keys(error), error.stack.split('\n')[0]],
    [
      new DOMException().name,
      new DOMException('', 'Other').code,
      DOMException.DATA_CLONE_ERR,
      error.ABORT_ERR,
    ],
    Object.prototype.toString.call(error),
  ];
}

export async function timing() {
  performance.mark('start', { startTime: 5, detail: { a: 1 } });
  performance.mark('end', { startTime: 12 });
  const { name, entryType, startTime, duration } = performance.measure('span', 'start', 'end');
  const marks = performance.getEntriesByType('mark').map((mark) => [mark.name, mark.detail]);
  performance.clearMarks();
  performance.clearMeasures();
  return [
    [name, entryType, startTime, duration, marks, performance.getEntries().length],
    [performance instanceof Performance, performance instanceof EventTarget],
    await outcomesOf([() => performance.measure('span', 'gone')]),
  ];
}
