/** What one call may use. Set limits on the host, and override them for a peer or for a single call. */
export interface Limits {
  /**
   * How long a call may take, including its waits for grants and timers. Time in the queue does not count.
   * Default: 5,000.
   */
  timeoutMs?: number;
  /** How much CPU time a call may use. Default: the same as `timeoutMs`. */
  cpuMs?: number;
  /** How much memory the peer may use, in MiB. Default: 64, or 256 with `isolation: 'process'`. */
  memoryMb?: number;
  /** How many times a call may use grants. Default: 1,000. */
  grantCalls?: number;
  /** How many UTF-8 bytes of logs are kept for a call. The rest is truncated. Default: 65,536. */
  logBytes?: number;
  /** The largest size of one input or result as JSON, in MiB, up to 24. Default: about 1. */
  valueMb?: number;
}

/** The limits that a worker enforces from the peer's settings. Time comes with each command instead. */
export interface SizeLimits extends Required<Pick<Limits, 'memoryMb' | 'grantCalls' | 'logBytes'>> {
  valueMb?: number | undefined;
}

export const BYTES_PER_MB = 1024 * 1024;

/** The largest result of the protocol's largest profile. */
export const MAX_VALUE_MB = 24;
