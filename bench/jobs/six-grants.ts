import type { JobGrants } from '../contenders/contender.js';

export async function work(start: number, host: JobGrants): Promise<number> {
  let value = start;
  for (let turn = 0; turn < 6; turn++) value = await host.next(value);
  return value;
}
