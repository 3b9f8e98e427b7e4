/** An application that runs under Node's permission model. It prints what its children have. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const [dist, bundleFile] = process.argv.slice(2);
const { createHost } = await import(pathToFileURL(join(dist, 'index.js')).href);
const { processGrant } = await import(pathToFileURL(join(dist, 'grants.js')).href);

const host = createHost();
const bundle = readFileSync(bundleFile, 'utf8');
const { logs, message } = await host.load({ bundle }, { isolation: 'process' }).catch((error) => error);
if (!logs?.length) throw new Error(message);
const { guards } = host.stats();
await host.close();

const { run } = processGrant({ allow: ['/usr/bin/env'], root: dist, confine: false });
const { stdout } = await run({ command: '/usr/bin/env' });
console.log(JSON.stringify({ guards, peer: JSON.parse(logs[0].message), commandEnvironment: stdout }));
