// An application that is paused in the middle of its calls. It tells its parent how each of them ended.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { createHost } from 'peerward';

const [isolation, loop, timeoutMs] = process.argv.slice(2);
const host = createHost({ workers: 2, limits: { timeoutMs: Number(timeoutMs) } });
let noteAsked;
let answer;
const asked = new Promise((resolve) => (noteAsked = resolve));
const answered = new Promise((resolve) => (answer = resolve));
function wait() {
  noteAsked();
  return answered;
}

const file = new URL('../peers/paused.js', import.meta.url);
const waiter = await host.load(file, { isolation, grants: { wait } });
const worker = await host.load(file, { isolation, grants: { wait } });
const waiting = waiter.call('wait').catch((error) => error);
await asked;
process.send('loaded');
await once(process, 'message');
const working = worker.call('work', isolation === 'thread' ? 5e5 : 5e7).catch((error) => error);
await sleep(20);

// The parent stops a process whose loop is idle. One whose loop is busy stops itself.
const continued = once(process, 'message');
await new Promise((resolve) => process.send('pause', resolve));
if (loop === 'busy') process.kill(process.pid, 'SIGSTOP');
else await continued;
answer();

const outcomes = await Promise.all([waiting, working]);
await host.close();
process.send(
  outcomes.map(({ receipt }) => receipt),
  () => process.exit(),
);
