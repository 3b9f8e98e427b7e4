// Runs the check that its argument names, and prints what it saw as JSON. It works on Node, Bun and Deno.
import { createHost } from 'peerward';

const SOURCE = `
  import { createHash } from 'node:crypto';
  import { gunzipSync, gzipSync } from 'node:zlib';
  let calls: number = 0;
  export const count = () => ++calls;
  export const ask = async (key, host) => (await host.lookUp(key)) + 1;
  export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms, 'awake'));
  export const spin = () => { for (;;); };
  export const hoard = () => { for (const all = []; ; ) all.push(new Uint8Array(1 << 20)); };
  export const descend = (depth) => (depth === 0 ? 0 : 1 + descend(depth - 1));
  export const nest = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth)).length;
  export const price = (amount) => new Intl.NumberFormat('de-DE').format(amount);
  export const hour = (at) => new Date(at).toLocaleTimeString('en-GB', { timeZone: 'Asia/Tokyo' });
  export const hash = (text) => createHash('sha256').update(text).digest('hex').slice(0, 8);
  export const sign = async (text) => {
    const keys = await crypto.subtle.generateKey({ name: 'ECDSA', namedCurve: 'P-256' }, false, ['sign', 'verify']);
    const [how, bytes] = [{ name: 'ECDSA', hash: 'SHA-256' }, new TextEncoder().encode(text)];
    return crypto.subtle.verify(how, keys.publicKey, await crypto.subtle.sign(how, keys.privateKey, bytes), bytes);
  };
  export const zip = (text) => gunzipSync(gzipSync(text)).toString();
  export const link = (path) => new URL(path, 'https://example.com/a/b').href;
`;

const FILES = {
  entry: 'main.ts',
  files: { 'main.ts': 'export * from "./two.js";', 'two.js': Buffer.from('export const two = () => 2;') },
};

const host = createHost({ limits: { timeoutMs: 30_000 } });
const failure = (error) => `${error.code} ${error.message}`;
const outcome = (call) => call.then(({ value }) => value, failure);

const CHECKS = {
  async thread() {
    const peer = await host.load({ source: SOURCE }, { grants: { lookUp: async (key) => key.length } });
    const seen = {
      freshState: [await outcome(peer.call('count')), await outcome(peer.call('count'))],
      grant: await outcome(peer.call('ask', 'four')),
      timer: await outcome(peer.call('sleep', 5)),
      timeout: await outcome(peer.call('spin', null, { timeoutMs: 100 })),
      abort: await outcome(peer.call('spin', null, { signal: AbortSignal.timeout(50) })),
      memory: await outcome(peer.call('hoard')),
      deepRecursion: await outcome(peer.call('descend', 1000)),
      endlessRecursion: await outcome(peer.call('descend', -1)),
      deepBuiltIn: await outcome(peer.call('nest', 1_000_000)),
      intl: [await outcome(peer.call('price', 1234.5)), await outcome(peer.call('hour', 0))],
      crypto: [await outcome(peer.call('hash', 'abc')), await outcome(peer.call('sign', 'abc'))],
      zlib: await outcome(peer.call('zip', 'abc')),
      url: await outcome(peer.call('link', '../c')),
      script: await outcome(host.run('const n: number = 21; return n * 2')),
      files: await outcome(host.load(FILES).then((plugin) => plugin.call('two'))),
      badSource: await host.load({ source: 'export const = 1' }).catch(failure),
    };
    await host.close();
    return { ...seen, closed: await outcome(peer.call('count')) };
  },
  /** Leaves the host open, which must not keep the program alive. */
  idle: () => outcome(host.run('const n: number = 1; return n')),
  process: () => outcome(host.run('return 1', { isolation: 'process' })),
};

console.log(JSON.stringify(await CHECKS[process.argv[2]]()));
