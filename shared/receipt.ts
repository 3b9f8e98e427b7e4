/**
 * What a call leaves behind: its receipt and its log entries. Both are plain JSON.
 * @module
 */

export type ErrorCode =
  | 'ERR_OPTIONS'
  | 'ERR_LOAD'
  | 'ERR_PROTOCOL'
  | 'ERR_NO_OPERATION'
  | 'ERR_DENIED'
  | 'ERR_THROWN'
  | 'ERR_VALUE'
  | 'ERR_CONTRACT'
  | 'ERR_TIMEOUT'
  | 'ERR_MEMORY'
  | 'ERR_STACK'
  | 'ERR_LIMIT'
  | 'ERR_BUSY'
  | 'ERR_ABORTED'
  | 'ERR_CLOSED'
  | 'ERR_CRASHED';

export const ISOLATIONS = ['thread', 'process'] as const;

export type Isolation = (typeof ISOLATIONS)[number];

export type ProfileName = 'ordinary' | 'org_policy_verifier' | 'artifact_reader' | 'artifact_author';

export const LOG_LEVELS = ['debug', 'log', 'info', 'warn', 'error'] as const;

export interface LogEntry {
  level: (typeof LOG_LEVELS)[number];
  message: string;
}

/** One use of a grant. It has either an `outputDigest` or an `errorCode`. */
export interface GrantUse {
  name: string;
  inputDigest: string;
  outputDigest?: string;
  errorCode?: string;
  /** Present if the call ended while the grant was still running, so its effect may or may not have happened. */
  outcome?: 'unknown';
}

/** One stream of a call. */
export interface StreamRecord {
  /** `input`, `output`, or `host.` and the name of the grant that gave it. */
  name: string;
  /** How many chunks crossed. */
  chunks: number;
  /** Of each chunk's text and a line feed, one after the other. */
  digest: string;
  /** Whether it crossed to its end. */
  complete: boolean;
}

/** What a call that succeeded left unfinished, and did not wait for. */
export interface Dropped {
  /** Timers and intervals that were still set. */
  timers: number;
  /** Uses of grants whose answers the peer never got. */
  grants: number;
}

/** The host's record of one call. It holds digests, never a payload. */
export interface Receipt {
  id: string;
  /** Present for a job: the id that it was started with. */
  jobId?: string;
  /** The digest of the bundle that ran. */
  peer: string;
  name: string;
  operation: string;
  isolation: Isolation;
  profile: ProfileName;
  tags: Record<string, string>;
  status: 'succeeded' | 'failed';
  errorCode?: ErrorCode;
  /**
   * Present if a ledger wrote this receipt for a call whose process died. The call may have done anything that its
   * grants allow. Only its first use of a grant is listed, and its times are those up to that use.
   */
  outcome?: 'unknown';
  /** Absent only when the input was not a value that can cross. */
  inputDigest?: string;
  outputDigest?: string;
  /** Present once the call was dispatched to a worker. */
  requestDigest?: string;
  policyRef?: string;
  /** Present if the ledger keeps a recording of the call. */
  recordingDigest?: string;
  grants: GrantUse[];
  /** Absent for a call with no stream. */
  streams?: StreamRecord[];
  /** Absent when nothing was dropped. */
  dropped?: Dropped;
  /** When the call was made, in ISO 8601. */
  startedAt: string;
  /** Time from the call until a worker started it. */
  queueMs: number;
  /** Wall time from then until it settled. */
  runMs: number;
  /** The processor time that the peer used. */
  cpuMs: number;
  /** The most memory that the peer held, in MiB. Absent if no worker has reported on the call. */
  memoryMb?: number;
}
