/**
 * A job as the application sees it.
 * @module
 */
import type { PeerwardError } from '../../shared/errors.js';
import type { JobHeader } from './log/entries.js';
import type { JobLog } from './log/job-log.js';
import { isUnknown, type JobState, type StoredRequest } from './log/job-state.js';
import { showError } from './log/stored-errors.js';
import { readArgument, readCallValue, readDetails } from './log/stored-values.js';
import type { ListedJob } from './stores/store.js';
import type { Job, PendingUse } from './types.js';

/** Gives nothing for an argument that the host refuses, such as one with a callback. Its grant never ran. */
function argumentOf(header: JobHeader, request: StoredRequest): { input: unknown } | undefined {
  try {
    return { input: readArgument(header, request) };
  } catch {
    return undefined;
  }
}

/** A finished job still shows the uses whose outcome is unknown. */
function pendingOf({ header, openRequests, ending }: JobState): PendingUse[] {
  return [...openRequests].flatMap(([number, request]) => {
    if (ending ? !isUnknown(request) : request.status !== 'pending') return [];
    const argument = argumentOf(header, request);
    if (!argument) return [];
    const asked = isUnknown(request) ? undefined : request.pending;
    const details = asked && readDetails(header, request.name, asked.details);
    return {
      useId: `${header.callId}.${number}`,
      grant: request.name,
      ...argument,
      reason: asked ? 'asked' : 'unknown',
      ...(details !== undefined && { details }),
    };
  });
}

export function viewOf({ id, state }: JobLog): Job {
  const { header, ending, suspension } = state;
  const job: Job = {
    id,
    name: header.peer.name,
    tags: { ...header.tags },
    startedAt: new Date(header.startedAt),
    status: state.summary.status,
    pending: pendingOf(state),
    logs: state.logs.map(({ level, message, shown = message }) => ({ level, message: shown })),
  };
  const error = ending?.error ?? suspension?.error;
  if (header.expiresAt !== undefined) job.expiresAt = new Date(header.expiresAt);
  if (error) job.error = showError(error);
  if (suspension?.wakeAt !== undefined) job.wakeAt = new Date(suspension.wakeAt);
  if (ending?.output !== undefined) job.value = readCallValue(header, ending.output);
  if (ending) job.receipt = ending.receipt;
  return job;
}

/** Only the store's own summary is known of it. */
export function viewOfDamaged({ id, status }: ListedJob, error: PeerwardError): Job {
  return { id, name: '', tags: {}, startedAt: new Date(0), status, pending: [], logs: [], error };
}
