/**
 * What a call leaves behind: its receipt and its log entries. Both are plain JSON.
 * @module
 */

/** The `code` of a `PeerwardError`. Codes stay the same between releases, while messages may change. */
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

/** Where a peer runs: on QuickJS in a worker `thread`, or on V8 in a child `process`. */
export type Isolation = (typeof ISOLATIONS)[number];

/** The name of a set of size limits in the wire protocol. `limits.valueMb` chooses one for you. */
export type ProfileName = 'ordinary' | 'org_policy_verifier' | 'artifact_reader' | 'artifact_author';

export const LOG_LEVELS = ['debug', 'log', 'info', 'warn', 'error'] as const;

/** One message that a peer wrote to `console`. */
export interface LogEntry {
  /** How severe the message is, named after the `console` method. */
  level: (typeof LOG_LEVELS)[number];
  /** The formatted text, with secrets removed. The peer wrote it, so escape it before you display it. */
  message: string;
}

/** A receipt's record of one use of a grant. It has either an `outputDigest` or an `errorCode`. */
export interface GrantUse {
  /** The grant's full name, such as `crm.find`. */
  name: string;
  /** The digest of the argument that the peer passed. */
  inputDigest: string;
  /** The digest of the grant's result, if it succeeded. */
  outputDigest?: string;
  /** The code of the grant's error, if it failed. */
  errorCode?: string;
  /** Present if the call ended while the grant was still running, so its effect may or may not have happened. */
  outcome?: 'unknown';
}

/** A receipt's record of one stream. */
export interface StreamRecord {
  /** `input`, `output`, or `host.` followed by the name of the grant that returned the stream. */
  name: string;
  /** How many chunks were transferred. */
  chunks: number;
  /** The SHA-256 digest of the chunks' JSON texts, each followed by a line feed. */
  digest: string;
  /** Whether the stream was transferred to its end. */
  complete: boolean;
}

/** Counts the work that a successful call started and did not wait for. */
export interface Dropped {
  /** Timers and intervals that were still set. */
  timers: number;
  /** Uses of grants whose results the peer never received. */
  grants: number;
}

/**
 * The host's record of one call, as plain JSON. It holds digests of the input and output, never the values.
 */
export interface Receipt {
  /** A UUID for this call. */
  id: string;
  /** For a durable job, the id that the job was started with. */
  jobId?: string;
  /** The digest of the bundle that ran. */
  peer: string;
  /** The peer's name. */
  name: string;
  /** The name of the exported function that was called. */
  operation: string;
  /** Whether the call ran in a thread or in a child process. */
  isolation: Isolation;
  /** The wire protocol's set of size limits that applied. */
  profile: ProfileName;
  /** The call's `tags` option. */
  tags: Record<string, string>;
  /** Whether the call succeeded. */
  status: 'succeeded' | 'failed';
  /** The `code` of the error, if the call failed. */
  errorCode?: ErrorCode;
  /**
   * Present if a ledger wrote this receipt for a call whose process died. The call may have done anything that its
   * grants allow. Only its first use of a grant is listed, and its times are those up to that use.
   */
  outcome?: 'unknown';
  /** The digest of the input. It is absent only if the input could not be encoded. */
  inputDigest?: string;
  /** The digest of the result, if the call succeeded. */
  outputDigest?: string;
  /** The digest of the whole request. It is present once the call has been sent to a worker. */
  requestDigest?: string;
  /** Identifies the policy that applied. For `peer.call`, it is a digest of the grants and limits. */
  policyRef?: string;
  /** The digest of the call's recording, if the ledger keeps one. */
  recordingDigest?: string;
  /** One entry for each use of a grant. */
  grants: GrantUse[];
  /** One entry for each stream. It is absent if the call had none. */
  streams?: StreamRecord[];
  /** The work that the call did not wait for. It is absent if there was none. */
  dropped?: Dropped;
  /** When the call was made, in ISO 8601. */
  startedAt: string;
  /** How long the call waited before a worker started it. */
  queueMs: number;
  /** How long the call took after it started, by the wall clock. */
  runMs: number;
  /** The CPU time that the peer used. */
  cpuMs: number;
  /** The most memory that the peer held, in MiB. Absent if no worker has reported on the call. */
  memoryMb?: number;
}
