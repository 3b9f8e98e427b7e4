/**
 * What the rows that make one long run on a NATS cluster share.
 * @module
 */
import { Cluster } from '../contenders/cluster.js';
import { NotInstalled } from '../contenders/contender.js';
import type { Figures, Result } from './row.js';

/** Far longer than recovery takes. */
export const GIVE_UP_MS = 120_000;

export async function inFlight(
  count: number,
  width: number,
  call: (index: number) => Promise<void>,
): Promise<void> {
  let next = 0;
  const keepCalling = async (): Promise<void> => {
    while (next < count) await call(next++);
  };
  const all = Promise.all(Array.from({ length: width }, keepCalling));
  await Promise.race([all, new Promise((resolve) => setTimeout(resolve, GIVE_UP_MS).unref())]);
}

export async function onCluster(
  name: string,
  measure: (cluster: Cluster) => Promise<Figures>,
): Promise<Result[]> {
  const cluster = await Cluster.start().catch((error: Error) =>
    error instanceof NotInstalled ? undefined : Promise.reject(error),
  );
  if (!cluster) return [{ name, absent: true }];
  return [{ name, figures: await measure(cluster).finally(() => cluster.close()) }];
}
