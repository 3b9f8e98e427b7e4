// Runs on plain Node. It reads `[operation, input]` pairs for the peer file that its argument names.
import { readFileSync } from 'node:fs';

const peer = await import(`./${process.argv[2]}.js`);
const calls = JSON.parse(readFileSync(0, 'utf8'));
console.log(JSON.stringify(calls.map(([operation, input]) => peer[operation](input))));
