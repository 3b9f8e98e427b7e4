/**
 * Writes the receipt of a call that has ended.
 * @module
 */
import type { PeerwardError } from '../../../shared/errors.js';
import { outOfMemory } from '../../../shared/faults.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import type { Receipt } from '../../../shared/receipt.js';
import type { PeerIdentity } from '../api/types.js';
import type { PeerPolicy } from '../loading/peer-policy.js';
import type { RunMachine } from './machine/machine.js';
import { roundMs } from './machine/time-budget.js';

export interface EndedCall extends Pick<Receipt, 'operation' | 'profile' | 'tags'> {
  callId: string;
  policy: PeerPolicy;
  /** On the monotonic clock. */
  madeAt: number;
  madeAtUnixMs: number;
}

let lastUnixMs = NaN;
let lastIsoTime = '';

/** Calls come many to the millisecond, so the last answer is kept. */
function isoTime(unixMs: number): string {
  if (unixMs !== lastUnixMs) lastIsoTime = new Date((lastUnixMs = unixMs)).toISOString();
  return lastIsoTime;
}

/** A process that passes its limit is killed before it can report. */
function peakMemoryMb(
  reportedBytes: number,
  { isolation, sizes }: PeerPolicy,
  error?: PeerwardError,
): number {
  if (isolation === 'process' && error?.message === outOfMemory(sizes.memoryMb).message)
    return sizes.memoryMb;
  return Math.min(Math.ceil((100 * reportedBytes) / BYTES_PER_MB) / 100, sizes.memoryMb);
}

/** The caller adds the digests. */
export function receiptOf(
  call: EndedCall,
  peer: PeerIdentity,
  machine: RunMachine,
  grants: Receipt['grants'],
  error: PeerwardError | undefined,
): Receipt {
  const { now, cpuMs, taskMs } = machine.time;
  const startedAt = Math.max(call.madeAt, machine.startedAt ?? now);
  const receipt: Receipt = {
    id: call.callId,
    peer: peer.digest,
    name: peer.name,
    operation: call.operation,
    isolation: call.policy.isolation,
    profile: call.profile,
    tags: call.tags,
    status: error ? 'failed' : 'succeeded',
    grants,
    startedAt: isoTime(call.madeAtUnixMs),
    queueMs: roundMs(startedAt - call.madeAt),
    runMs: roundMs(now - startedAt),
    cpuMs: roundMs(Math.min(cpuMs + taskMs, now - startedAt)),
  };
  const memoryMb = peakMemoryMb(machine.memoryBytes, call.policy, error);
  if (memoryMb > 0) receipt.memoryMb = memoryMb;
  if (error) receipt.errorCode = error.code;
  return receipt;
}
