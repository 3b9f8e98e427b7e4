import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ISOLATIONS, testHost } from '../../support/hosts.js';

const HOUR_MS = 3_600_000;

/** Gives a function that steps the system clock, as the host reads it. */
function steppableClock() {
  const realNow = Date.now;
  let offset = 0;
  const spy = vi.spyOn(Date, 'now').mockImplementation(() => realNow() + offset);
  onTestFinished(() => spy.mockRestore());
  return (ms) => void (offset += ms);
}

describe.each(ISOLATIONS)('a step of the system clock, in a %s,', (isolation) => {
  const source = `export async function across(stepMs, host) {
      let hasFired = false;
      const watchdog = setTimeout(() => (hasFired = true), 30_000);
      const [date, uptime] = [Date.now(), performance.now()];
      await host.step(stepMs);
      await new Promise((resolve) => setTimeout(resolve, 10));
      clearTimeout(watchdog);
      return { hasFired, dateMs: Date.now() - date, elapsedMs: performance.now() - uptime };
    }
    export const uptime = () => performance.now();`;
  const load = (step) =>
    testHost().load({ source }, { isolation, grants: { step }, limits: { timeoutMs: 50_000 } });

  test.each([HOUR_MS, -HOUR_MS])('by %i ms during a call moves no timer', async (stepMs) => {
    const { value } = await (await load(steppableClock())).call('across', stepMs);
    expect(value.hasFired).toBe(false);
    expect(value.elapsedMs).toBeGreaterThanOrEqual(10);
    expect(value.elapsedMs).toBeLessThan(HOUR_MS / 2);
    // Date follows the system clock, but never goes back within a call.
    expect(value.dateMs).toBeGreaterThanOrEqual(Math.max(stepMs, 10));
  });

  test('between calls does not move performance.now()', async () => {
    const step = steppableClock();
    const peer = await load(step);
    const readings = [];
    for (const stepMs of [0, HOUR_MS, -2 * HOUR_MS]) {
      step(stepMs);
      readings.push((await peer.call('uptime')).value);
    }
    expect(readings).toEqual(readings.toSorted((first, second) => first - second));
    expect(readings.filter((ms) => ms < 0 || ms > HOUR_MS / 2)).toEqual([]);
  });
});
