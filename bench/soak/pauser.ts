/**
 * Pauses the process that started it, again and again, as a busy machine or a moved container would. It reports
 * each pause, and ends when that process disconnects.
 * @module
 */
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';

/** Longer than the tightest limit in the mix, so that a pause makes timeouts fire in mid-step. */
const PAUSE_MS = 60;

const parent = process.ppid;
while (process.connected) {
  await sleep(randomInt(40, 160));
  if (!process.connected) break;
  process.kill(parent, 'SIGSTOP');
  await sleep(PAUSE_MS);
  process.kill(parent, 'SIGCONT');
  process.send?.('paused', () => undefined);
}
