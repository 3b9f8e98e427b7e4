/**
 * All that one call depended on, and all that it did. Values are their JSON text.
 * @module
 */
import type { ProvedOperation } from '../../../shared/contract-texts.js';
import type { ErrorCode } from '../../../shared/errors.js';
import type { SizeLimits } from '../../../shared/limits.js';
import type { Isolation, LogEntry, ProfileName } from '../../../shared/receipt.js';
import type { CallStart, Delivery, Fault, RunStart } from '../../../shared/worker-messages.js';

export const RECORD_MODES = ['none', 'failures', 'all'] as const;

/** Which calls are recorded. */
export type RecordMode = (typeof RECORD_MODES)[number];

/** Changes with the engine's binary, and with anything in the guest's environment that a peer could notice. */
export const THREAD_ENGINE = 'quickjs-wasi 3.7.1, environment 1';

/** Of input, logs, and grants' arguments and answers together. The host holds them until the call ends. */
export const MAX_RECORDED_LENGTH = 128 * 1024 * 1024;

export interface GrantCall {
  name: string;
  input: string;
}

/** What a run did. It has an `output` or an `errorCode`. */
export interface Conduct {
  grantCalls: GrantCall[];
  /** Before redaction. */
  logs: LogEntry[];
  output?: string | undefined;
  errorCode?: ErrorCode | undefined;
  /** The worker's account, if it was the worker that ended the run. */
  fault?: Fault | undefined;
}

export interface Recording extends CallStart, Conduct {
  /** The receipt's. */
  id: string;
  engine: string;
  isolation: Isolation;
  /** The bundle's digest. */
  peer: string;
  name: string;
  operation: string;
  profile: ProfileName;
  grants: string[];
  fetchGrant?: string | undefined;
  proved?: ProvedOperation[] | undefined;
  limits: SizeLimits & { timeoutMs: number; cpuMs: number };
  topLevel: RunStart & { deliveries: Delivery[] };
  input: string;
  /** The deliveries of each turn after the first. */
  turns: Delivery[][];
  /** Each time at which the peer had asked to be woken. */
  timers: number[];
}
