/** What one call of a peer may use. Set on the host, and overridden on the peer or the call. */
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
  /** The most that one value may take as JSON text, in MiB, up to 24. By default a whole message may take 1 MiB. */
  valueMb?: number;
}

/** The limits that a worker enforces from the peer's settings. Time comes with each command instead. */
export interface SizeLimits extends Required<Pick<Limits, 'memoryMb' | 'grantCalls' | 'logBytes'>> {
  valueMb?: number | undefined;
}

export const BYTES_PER_MB = 1024 * 1024;

/** The largest result of the protocol's largest profile. */
export const MAX_VALUE_MB = 24;
