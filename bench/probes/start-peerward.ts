import { readFileSync } from 'node:fs';
import { createHost } from 'peerward';
import { WORKERS } from '../contenders/contender.js';

const [json, bundleFile] = process.argv.slice(2) as [string, string];
const host = createHost({ workers: WORKERS });
const peer = await host.load({ bundle: readFileSync(bundleFile, 'utf8') });
console.log(JSON.stringify((await peer.call('work', JSON.parse(json))).value));
await host.close();
