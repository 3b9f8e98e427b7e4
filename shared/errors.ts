/**
 * The one error class. Also runs inside the sandbox, so it uses no Node API.
 * @module
 */
import { boundReason } from './reason.js';
import type { ErrorCode, LogEntry, Receipt } from './receipt.js';
import type { FailureCode } from './wire/messages.js';

export type { ErrorCode };

/** The `kind` of an `ERR_PROTOCOL` error. It names the rule of the wire protocol that was broken. */
export type ProtocolErrorKind =
  | 'InvalidHeader'
  | 'InvalidLength'
  | 'AuthenticationFailed'
  | 'InvalidScope'
  | 'SequenceExhausted'
  | 'Frame'
  | 'InvalidRequest'
  | 'InvalidResponse'
  | 'ScopeMismatch'
  | 'SequenceMismatch';

/** Why the registry refused: the request, the proof or interface, the entry's bytes, the target, or the tests. */
export type RegistryErrorKind = 'R0001' | 'R0002' | 'R0003' | 'R0004' | 'R0005';

type ErrorKind = ProtocolErrorKind | RegistryErrorKind;

/** Who caused a failure: the peer's code, one of your grants, the caller, or the host and its workers. */
export type ErrorFault = 'peer' | 'grant' | 'caller' | 'host';

const USUAL_FAULTS: Partial<Record<ErrorCode, ErrorFault>> = {
  ERR_OPTIONS: 'caller',
  ERR_NO_OPERATION: 'caller',
  ERR_DENIED: 'caller',
  ERR_ABORTED: 'caller',
  ERR_CLOSED: 'caller',
  ERR_PROTOCOL: 'host',
  ERR_BUSY: 'host',
  ERR_CRASHED: 'host',
};

/**
 * The class of every error that peerward throws. Check `code` to tell failures apart, and read `cause` for
 * details.
 *
 * ```js
 * try {
 *   await peer.call('quote', order);
 * } catch (error) {
 *   if (error instanceof PeerwardError && error.code === 'ERR_TIMEOUT') console.log(error.logs);
 *   else throw error;
 * }
 * ```
 */
export class PeerwardError extends Error {
  /** The kind of failure, such as `ERR_TIMEOUT`. */
  readonly code: ErrorCode;
  /** For `ERR_PROTOCOL`, the rule that was broken. For an error from a registry, the registry's own code. */
  declare readonly kind?: ErrorKind;
  /** For a failed call or load, what the peer logged before it failed. */
  declare logs?: LogEntry[];
  /** For a load that failed in the module's top level, the CPU time that it used. */
  declare loadCpuMs?: number;
  /** For a failed call, its receipt. */
  declare receipt?: Receipt;
  /** For a call through a gateway, its id in the gateway's log. If there is none, the call was never sent. */
  declare requestId?: string;
  /** The wire protocol's failure code, if a gateway answered with a failure. */
  declare wireCode?: FailureCode;

  #fault: ErrorFault | undefined;

  /** `message` is cut to 256 UTF-8 bytes. */
  constructor(
    code: ErrorCode,
    message: string,
    options: { cause?: unknown; kind?: ErrorKind; fault?: ErrorFault | undefined } = {},
  ) {
    super(boundReason(message), options);
    this.code = code;
    this.#fault = options.fault;
    if (options.kind !== undefined) this.kind = options.kind;
  }

  /** Who caused a failed call or load. Show the message to the peer's author only if this is `peer`. */
  get fault(): ErrorFault {
    return this.#fault ?? USUAL_FAULTS[this.code] ?? 'peer';
  }

  set fault(fault: ErrorFault) {
    this.#fault = fault;
  }

  static {
    this.prototype.name = 'PeerwardError';
  }
}

/** The message of anything that was thrown. */
export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}
