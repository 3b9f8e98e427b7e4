// A small application. It never closes its host, so it ends only if an idle host lets Node exit.
import { createHost } from 'peerward';

async function main() {
  const isolation = process.env.ISOLATION;
  const host = createHost({ limits: { timeoutMs: 50_000, memoryMb: 64 } });
  const source = `export const add = async (n: number, host) => n + await host.one();
    export function hog() { const kept = []; for (;;) kept.push(new Array(1e5).fill(1.5)) }`;
  const peer = await host.load({ source }, { isolation, grants: { one: () => 1 } });
  const hog = await peer.call('hog').catch((error) => error.code);
  console.log(hog, (await peer.call('add', 41)).value);
}

main().catch((error) => console.log(error.code, error.message));
