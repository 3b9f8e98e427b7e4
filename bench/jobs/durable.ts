import type { JobGrants } from '../contenders/contender.js';

/** Takes `steps` steps in turn, and then waits for as many approvals as `approvals` says. */
export async function work(
  { steps, approvals }: { steps: number; approvals: number },
  host: JobGrants & { approve(value: number): Promise<number> },
): Promise<number> {
  let value = 0;
  for (let step = 0; step < steps; step++) value = await host.next(value);
  for (let approval = 0; approval < approvals; approval++) value = await host.approve(value);
  return value;
}
