import ky, { HTTPError, TimeoutError } from 'ky';

export async function answer(origin) {
  const api = ky.create({ retry: 0, hooks: { afterResponse: [() => undefined] } });
  const echo = async (options) => {
    const { method, url, headers, body } = await api.post(`${origin}/echo`, options).json();
    return [method, url, headers['content-type'] ?? null, body];
  };
  let progress;
  const download = api(`${origin}/bytes?count=100000`, { onDownloadProgress: (last) => (progress = last) });
  return [
    await echo({ json: { a: 'é' }, searchParams: { q: 'b c' } }),
    await echo({ body: 'uploaded', onUploadProgress() {} }),
    [(await download.arrayBuffer()).byteLength, progress.percent],
    await api(`${origin}/missing`).catch((error) => [error instanceof HTTPError, error.response.status]),
    await api(`${origin}/silent`, { timeout: 20 }).catch((error) => error instanceof TimeoutError),
  ];
}
