/**
 * A job as the application sees it.
 * @module
 */
import type { PeerwardError } from '../../shared/errors.js';
import type { JobLog } from './log/job-log.js';
import type { JobState } from './log/job-state.js';
import { showError } from './log/stored-errors.js';
import { readArgument, readCallValue, readDetails } from './log/stored-values.js';
import type { ListedJob } from './stores/store.js';
import type { Job, PendingUse } from './types.js';

function pendingOf({ header, openRequests, ending }: JobState): PendingUse[] {
  if (ending) return [];
  return [...openRequests].flatMap(([number, request]) => {
    if (request.status !== 'pending' || !request.pending) return [];
    const details = readDetails(header, request.name, request.pending.details);
    return {
      useId: `${header.callId}.${number}`,
      grant: request.name,
      input: readArgument(header, request),
      reason: request.pending.reason,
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
