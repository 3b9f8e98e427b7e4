/**
 * The entries of a job's log, as `docs/internals/job-format.md` specifies them. They are plain JSON, and a value is the text in which
 * it crossed. Times are Unix milliseconds. Requests are numbered from 0, in the order of their entries.
 * @module
 */
import type { ErrorFault } from '../../../shared/errors.js';
import type { Limits, SizeLimits } from '../../../shared/limits.js';
import type { ErrorCode, Isolation, LogEntry, ProfileName, Receipt } from '../../../shared/receipt.js';
import type {
  Arrival,
  CallStart,
  Delivery,
  Fault,
  GrantRequest,
  PeerSpec,
} from '../../../shared/worker-messages.js';
import type { Usage } from '../../core/call/machine/events.js';
import type { RecordMode } from '../../core/seams/journal.js';

/** All that another process needs, beside the bundle, to load the same peer. */
export interface StoredPeer {
  name: string;
  isolation: Isolation;
  /** The host's and the job's own together, as they were at the start. */
  limits: Limits;
  /** Absent where `limits.valueMb` chooses it. */
  profile?: ProfileName | undefined;
  secrets: readonly string[];
  /** Whether a registry verified it. */
  isVerified: boolean;
  /** The grants that the operation's contract lists, if it has one. */
  declaredGrants?: string[] | undefined;
  spec: Omit<PeerSpec, 'id' | 'code'> & { limits: SizeLimits };
}

export interface JobHeader {
  type: 'job';
  /** The id of its receipt, and the start of each `useId`. A later job with the same id has another. */
  callId: string;
  /** The digest of what was started. For a script, that of its text before any build. */
  source: string;
  peer: StoredPeer;
  operation: string;
  input: string;
  context?: unknown;
  tags: Record<string, string>;
  profile: ProfileName;
  policyRef: string;
  timeLimits: { timeoutMs: number; cpuMs: number };
  record: RecordMode;
  /** Whether the host that started it had a ledger. */
  hasLedger: boolean;
  /** Set for a script that a code tool started. Only a code tool has the tools with which to resume it. */
  isCodeTool?: true | undefined;
  startedAt: number;
  expiresAt?: number | undefined;
}

/** It has been redacted. */
export interface StoredError {
  code: ErrorCode;
  message: string;
  fault: ErrorFault;
  /** What the peer threw. `fields` is the text of a value. */
  thrown?: { name: string; message: string; stack?: string | undefined; fields: string } | undefined;
}

export interface AnswerEntry {
  type: 'answer';
  request: number;
  at: number;
  /** Absent for `proceed`. */
  arrival?: Arrival | undefined;
}

export interface SuspendEntry {
  type: 'suspend';
  /** When a process must next look at the job. */
  dueAt?: number | undefined;
  wakeAt?: number | undefined;
  /** Why it could not go on. */
  error?: StoredError | undefined;
}

export interface EndEntry {
  type: 'end';
  status: 'succeeded' | 'failed' | 'cancelled';
  at: number;
  output?: string | undefined;
  /** The worker's own account of a failure, for the recording. */
  fault?: Fault | undefined;
  error?: StoredError | undefined;
  receipt: Receipt;
  /** If the receipt has still to be reported: when any host may do that. */
  dueAt?: number | undefined;
}

export type Entry =
  | JobHeader
  /** Takes the job, or keeps it. Only the latest owner may store steps. */
  | { type: 'lease'; owner: string; until: number }
  | { type: 'start'; start: CallStart; requestDigest: string }
  /** The intent to use a grant, or to run a slow task. */
  | ({ type: 'request'; isIdempotent?: true | undefined } & GrantRequest)
  | { type: 'delivery'; delivery: Delivery }
  /** A turn has closed, having taken this many more deliveries. */
  | { type: 'turn'; takenCount: number; timerAt?: number | undefined; usage: Usage }
  /** `shown` is the message after redaction, if that differs. */
  | ({ type: 'log'; shown?: string | undefined } & LogEntry)
  | { type: 'pending'; request: number; reason: 'asked' | 'unknown'; details: string }
  | AnswerEntry
  /** The intent to run a grant again, after `proceed`. */
  | { type: 'proceed'; request: number }
  | SuspendEntry
  | EndEntry
  | { type: 'reported'; recordingDigest?: string | undefined };
