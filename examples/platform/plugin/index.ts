// A tenant's plugin: accounts of loyalty points.
import { csvLine, type Platform } from 'platform:sdk';
import { add, type Account } from './accounts.js';

export function award({ to, points }: { to: string; points: number }, { kv }: Platform) {
  console.log(`${points} points for ${to}`);
  return kv.transaction((tx) => add(tx, to, points));
}

export function transfer(
  { from, to, points }: { from: string; to: string; points: number },
  { kv }: Platform,
) {
  return kv.transaction(async (tx) => {
    await add(tx, to, points);
    return add(tx, from, -points);
  });
}

export async function* balances(_input: unknown, { kv }: Platform) {
  yield csvLine('account', 'points', 'changed');
  for await (const [name, { points, changed }] of await kv.entries<Account>()) {
    yield csvLine(name, points, changed.toISOString());
  }
}
