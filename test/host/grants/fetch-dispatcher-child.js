// Uses a fetch grant beside the application's own fetch, and prints what became of undici's global dispatcher.
const [url, order] = process.argv.slice(2);
const dispatchers = () =>
  [1, 2].map((version) => globalThis[Symbol.for(`undici.globalDispatcher.${version}`)]);
const ownFetch = () => fetch(url, { method: 'POST', body: 'tea', headers: { 'content-length': '3' } });

if (order === 'fetch first') await ownFetch();
const before = dispatchers();

const { createHost } = await import('peerward');
const { fetchGrant } = await import('peerward/grants');
const host = createHost({ workers: 1 });
const grants = { fetch: fetchGrant({ allow: [url] }) };
const { value: ofPeer } = await host.run('return (await fetch(input)).status', { input: url, grants });
await host.close();

const isUntouched = dispatchers().every((dispatcher, index) => dispatcher === before[index]);
console.log(JSON.stringify({ isUntouched, ofPeer, own: (await ownFetch()).status }));
