// Everyday uses of fetch. A test runs each in a peer and on plain Node, and compares the answers.

async function errorOf(attempt) {
  try {
    await attempt();
  } catch (error) {
    return [error.name, error instanceof TypeError];
  }
  return 'none';
}

const headOf = ({ ok, status, statusText, url, redirected, type }) => ({
  ok,
  status,
  statusText,
  url,
  redirected,
  type,
});

export async function reading(origin) {
  const response = await fetch(new URL('/a?b=c d#e', origin));
  const [first, second] = [response.clone(), response.clone()];
  const missing = await fetch(`${origin}/missing`);
  new Uint8Array(await second.arrayBuffer()).fill(0);
  return [
    [response instanceof Response, response.headers instanceof Headers, `${response}`, response.bodyUsed],
    [headOf(response), await response.text(), response.bodyUsed, [...(await first.bytes())]],
    [await errorOf(() => response.text()), await errorOf(() => response.clone())],
    [headOf(missing), await errorOf(() => missing.json())],
    await (await fetch(origin, { method: 'head' })).text(),
    (await fetch(`${origin}/echo`)).headers.getSetCookie(),
  ];
}

export async function sending(origin) {
  const bytes = new Uint8Array([0, 1, 254, 255]);
  const bodies = ['é', '', null, bytes.subarray(1, 3), bytes.buffer, new URLSearchParams({ a: 'b c' }), 7];
  const sent = [];
  for (const body of bodies) {
    const response = await fetch(`${origin}/echo`, {
      method: 'POST',
      body,
      headers: { 'X-A': 1 },
      cache: 'default',
    });
    const { headers, ...request } = await response.json();
    sent.push([request, headers['content-type'] ?? null, headers['content-length'], headers['x-a']]);
  }
  return sent;
}

export async function sendingEveryKind(origin) {
  const url = `${origin}/echo`;
  const form = new FormData();
  form.append('a', new Blob([new Uint8Array([255])]), 'a.bin');
  const post = (body) => ({ method: 'POST', body, duplex: 'half' });
  const requests = [
    [url, post(form)],
    [url, post(new Blob(['é'], { type: 'a/b' }))],
    [url, post(new Blob(['streamed']).stream())],
    [new Request(url, post('whole'))],
    [new Request(url, post('replaced')), { method: 'PUT', body: new Uint8Array([1]), headers: {} }],
    [new Request(url)],
  ];
  const sent = [];
  for (const inputs of requests) {
    const { method, headers, body } = await (await fetch(...inputs)).json();
    sent.push(JSON.stringify([method, headers['content-type'], body.trimEnd()]).replace(/\d{12}/g, ''));
  }
  return [sent, requests[3][0].bodyUsed, await errorOf(() => fetch(requests[3][0]))];
}

export async function streaming(origin) {
  const response = await fetch(`${origin}/bytes?count=200000`);
  let length = 0;
  for await (const chunk of response.body) length += chunk.length;
  const head = await fetch(origin, { method: 'HEAD' });
  return [length, response.bodyUsed, head.body, await (await (await fetch(origin)).blob()).text()];
}

export async function redirecting(origin) {
  const url = `${origin}/redirect?to=/there`;
  const manual = await fetch(url, { redirect: 'manual' });
  const refused = await errorOf(() => fetch(url, { redirect: 'error' }));
  return [headOf(await fetch(url)), headOf(manual), manual.headers.get('Location'), refused];
}

export async function aborting(origin) {
  const controller = new AbortController();
  const pending = errorOf(() => fetch(`${origin}/silent`, { signal: controller.signal }));
  controller.abort();
  return [
    await pending,
    await errorOf(() => fetch(origin, { signal: controller.signal })),
    await errorOf(() => fetch(`${origin}/silent`, { signal: AbortSignal.timeout(20) })),
    (await fetch(origin, { signal: new AbortController().signal })).status,
  ];
}

export async function headers() {
  const made = new Headers(new Map(Object.entries({ B: ' 1 ', a: '2', gone: '3', Cookie: 'a=1' })));
  for (const name of ['b', 'cookie', 'Set-Cookie', 'set-cookie']) made.append(name, 'c=4');
  made.set('A', 5);
  made.delete('GONE');
  const visited = [];
  made.forEach((value, name) => visited.push([name, value]));
  const mistakes = [{ 'a b': 'c' }, { a: 'b\nc' }, { a: '€' }, [['a']], ['ab'], 'a', null];
  return [
    [[...new Headers(made)], [...made.keys()], [...made.values()], visited, made.has('B'), made.get('gone')],
    await Promise.all(mistakes.map((init) => errorOf(() => new Headers(init)))),
  ];
}

export async function constructing() {
  const json = Response.json({ a: 1 }, { status: 201, statusText: 'Made' });
  const empty = new Response();
  return [
    [headOf(json), [...json.headers], await json.json()],
    [
      await empty.text(),
      empty.bodyUsed,
      await new Response(new Uint8Array([0xef, 0xbb, 0xbf, 97, 255])).text(),
    ],
    [
      await errorOf(() => new Response('', { status: 99 })),
      await errorOf(() => new Response('a', { status: 204 })),
    ],
  ];
}
