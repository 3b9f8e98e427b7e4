/** What one call of a peer may use. Set on the host, and overridden on the peer. */
export interface Limits {
  /** Loops and awaits together; waiting for a free worker and a pause of the process are not charged. Default 5,000. */
  timeoutMs?: number;
  /** The processor time that the peer uses. Default: `timeoutMs`. */
  cpuMs?: number;
  /** All of the peer's memory, in MiB. Default 64, or 256 in a process. */
  memoryMb?: number;
  /** How many times a call may use grants. Default 1,000. */
  grantCalls?: number;
  /** UTF-8 bytes of logs kept for a call; the rest is cut with a mark. Default 65,536. */
  logBytes?: number;
}

/** The limits that a worker enforces from the peer's settings. Time comes with each command instead. */
export type SizeLimits = Required<Pick<Limits, 'memoryMb' | 'grantCalls' | 'logBytes'>>;

export const BYTES_PER_MB = 1024 * 1024;
