// Blobs, forms, requests, responses and streams. A test runs each in a peer and on plain Node, and compares.
import * as webStreams from 'node:stream/web';
import { inspect, isDeepStrictEqual } from 'node:util';
import { chunksOf, outcomeOf, outcomesOf } from './outcome.js';

const SITE = 'https://example.com';
const bytesOf = (text) => new TextEncoder().encode(text);
const streamOf = (...texts) => ReadableStream.from(texts.map(bytesOf));
const fieldsOf = (form) =>
  Promise.all(
    [...form].map(async ([name, value]) =>
      typeof value === 'string' ? [name, value] : [name, value.name, value.type, await value.bytes()],
    ),
  );

export async function blobs() {
  const bytes = new Uint8Array([65, 66, 67]);
  const blob = new Blob(['é', bytes.subarray(1), bytes.buffer, new Blob([7]), null], { type: 'Text/Plain' });
  bytes.fill(0);
  (await blob.bytes()).fill(0);
  const file = new File([blob], 'a.txt', { lastModified: 5 });
  return [
    [blob.size, blob.type, await blob.text(), await blob.slice(2, -4, 'A/B').text(), blob.slice(9, 2).size],
    [file instanceof Blob, file.name, file.lastModified, file.type, `${file}`, file.slice() instanceof File],
    [await new Response(blob.stream()).text(), isDeepStrictEqual(blob.slice(1), blob.slice(2))],
    await outcomesOf([() => new Blob('a'), () => new File([]), () => new Blob([], { endings: 'x' })], 'code'),
  ];
}

export async function forms() {
  const form = new FormData();
  form.append('a', 'one\ntwo');
  form.append('gone', 1);
  form.append('a "b"', new Blob([new Uint8Array([0, 13, 10, 45, 45, 255])], { type: 'x/y' }), 'é"\n.bin');
  form.append('a', '');
  form.append('plain', new Blob([]));
  form.set('c', new File(['text'], 'c.txt'));
  form.delete('gone');
  const response = new Response(form);
  const boundary = response.headers.get('content-type').split('=')[1];
  const parse = (body, type) => async () =>
    fieldsOf(await new Response(body, { headers: { 'content-type': type } }).formData());
  const part = '--b\r\ncontent-disposition: form-data; name="a"\r\n\r\n1\r\n';
  return [
    [form.getAll('a'), form.get('none'), form.has('c'), [...form.keys()], await fieldsOf(form)],
    (await response.clone().text()).replaceAll(boundary, 'B').trimEnd(),
    await fieldsOf(await response.formData()),
    await outcomesOf([
      parse('a=1&b=%C3%A9+c', 'application/x-www-form-urlencoded'),
      parse(`${part}--b--`, 'multipart/form-data; boundary="b"'),
      parse(part, 'multipart/form-data; boundary=b'),
      parse('a', 'text/plain'),
      () => form.append('a', 'b', 'name'),
    ]),
  ];
}

export async function requests() {
  const controller = new AbortController();
  const init = {
    method: 'post',
    body: 'é',
    headers: { A: '1' },
    signal: controller.signal,
    redirect: 'manual',
  };
  const first = new Request(`${SITE}/a b#c`, init);
  const copy = first.clone();
  const second = new Request(first, { method: 'PUT', credentials: 'omit' });
  const streamed = new Request(SITE, { method: 'POST', body: streamOf('a', 'b'), duplex: 'half' });
  const { signal } = second;
  controller.abort('enough');
  const headOf = ({ url, method, headers, redirect, credentials, mode, bodyUsed }) =>
    [url, method, [...headers], redirect, credentials, mode, bodyUsed].flat();
  return [
    [first, copy, second].map(headOf),
    [await copy.text(), await second.text(), await new Request(streamed).text(), streamed.bodyUsed],
    [signal.reason, new Request(SITE).body, new Request(SITE).signal.aborted],
    await outcomesOf([
      () => first.text(),
      () => new Request(first),
      () => new Request('/relative'),
      () => new Request('https://a:b@example.com'),
      () => new Request(SITE, { body: 'a' }),
      () => new Request(SITE, { method: 'TRACE' }),
      () => new Request(SITE, { redirect: 'maybe' }),
      () => new Request(SITE, { method: 'POST', body: streamOf('a') }),
    ]),
  ];
}

export async function responses() {
  const streamed = new Response(streamOf('{"a"', ':1}'));
  const twin = streamed.clone();
  const locked = new Response('a');
  const reader = locked.body.getReader({ mode: 'byob' });
  const usedWhileLocked = [locked.bodyUsed, await outcomeOf(() => locked.text())];
  const read = new Response('a');
  await read.text();
  const redirect = Response.redirect(`${SITE}/é`, 307);
  const typed = new Response('a', { headers: { 'content-type': 'Text/HTML; charset="UTF-8"' } });
  async function* generate() {
    yield bytesOf('gene');
    yield bytesOf('rated');
  }
  return [
    [await streamed.json(), await chunksOf(twin.body), twin.bodyUsed],
    [usedWhileLocked, (await reader.read(new Uint8Array(4))).value, locked.bodyUsed],
    [(await reader.read(new Uint8Array(4))).done, read.body.locked, new Response().body],
    [redirect.status, redirect.headers.get('location'), Response.error().type, Response.error().status],
    [(await typed.blob()).type, new Response(new Blob([], { type: 'a/b' })).headers.get('content-type')],
    await new Response(generate()).text(),
    await outcomesOf([
      () => redirect.headers.set('a', 'b'),
      () => Response.redirect(SITE, 200),
      () => new Response(locked.body),
      () => new Response(ReadableStream.from([1])).text(),
      () => new Response('', { statusText: '\n' }),
    ]),
  ];
}

export async function streams() {
  const written = [];
  const [left, right] = ReadableStream.from(['a\ud83d', '\ude00', '', 'é\ud83d']).tee();
  const upper = new TransformStream({
    transform: (text, controller) => controller.enqueue(text.toUpperCase()),
  });
  const sink = new WritableStream(
    { write: (text) => void written.push(text) },
    new CountQueuingStrategy({ highWaterMark: 1 }),
  );
  await left
    .pipeThrough(new TextEncoderStream())
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(upper)
    .pipeTo(sink);
  const halves = ReadableStream.from([new Uint8Array([0x82]), new Uint8Array([0xa0, 0x82])]);
  const cut = ReadableStream.from([new Uint8Array([0xc3])]);
  return [
    [written, (await chunksOf(right)).length, webStreams.ReadableStream === ReadableStream],
    await chunksOf(halves.pipeThrough(new TextDecoderStream('shift_jis'))),
    await outcomesOf([
      () => chunksOf(cut.pipeThrough(new TextDecoderStream('utf-8', { fatal: true }))),
      () => new ReadableStream().pipeTo(new WritableStream(), { signal: AbortSignal.abort() }),
    ]),
  ];
}

export function logs() {
  const form = new FormData();
  form.append('a', 'b');
  const values = [
    new AbortController(),
    new EventTarget(),
    new File(['b'], 'c', { lastModified: 1 }),
    form,
    new TransformStream(),
  ];
  const messages = [new Headers({ A: 'b' }), new Response('a'), new Request(SITE)];
  return [...values, ...messages, new URL(`${SITE}/?a=b`)].map((value) => inspect(value));
}
