import type { Rows } from 'platform:sdk';

export interface Account {
  points: number;
  changed: Date;
}

export async function add(rows: Rows, name: string, change: number): Promise<number> {
  const points = ((await rows.get<Account>(name))?.points ?? 0) + change;
  if (points < 0) throw new Error(`${name} has too few points`);
  await rows.set(name, { points, changed: new Date() });
  return points;
}
