/**
 * What a call is made from, and the limits that it runs under.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import type { CallOptions, CallResult } from '../api/types.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import type { PeerPolicy } from '../loading/peer-policy.js';
import { MAX_RECORDED_LENGTH } from '../seams/journal.js';
import { LIVE_LOG_ROOM } from './live-run.js';
import type { LogRoom } from './machine/run-log.js';
import type { CallStreams } from './streams/call-streams.js';
import type { StreamFromPeer } from './streams/from-peer.js';

/** What a frame's request says, besides its input. */
export interface Frame {
  inputDigest: string;
  requestDigest: string;
  policyRef: string;
  lease: string | undefined;
  /** In Unix milliseconds. */
  deadline: number;
  envelopeBytes: number;
  /** Gives the response, which is then the call's value. */
  respond(output: string, outputDigest: string): string;
}

/** A value, or its text: that of a frame, or of a script's input that `admit` took `admittedAfterMs` to agree to. */
export type CallInput =
  | { value: unknown }
  | { text: string; frame?: Frame; admittedAfterMs?: number; streams?: CallStreams | undefined };

export interface Settlement {
  resolve(result: CallResult<unknown>): void;
  reject(error: PeerwardError): void;
  /** Takes what the operation yields. */
  output?: StreamFromPeer;
}

const NO_LOG: LogRoom = { maxLength: 0 };
const RECORDED_LOG: LogRoom = { maxLength: MAX_RECORDED_LENGTH };

export function logRoomFor({ policy }: LoadedPeer): LogRoom {
  if (policy.record !== 'none') return RECORDED_LOG;
  return policy.sharesState ? NO_LOG : LIVE_LOG_ROOM;
}

export function policyFor({ policy }: LoadedPeer, { limits, timeoutMs }: CallOptions): PeerPolicy {
  if (!limits) return policy;
  if (timeoutMs !== undefined && limits.timeoutMs !== undefined)
    throw new PeerwardError('ERR_OPTIONS', 'the call has both timeoutMs and limits.timeoutMs; leave one out');
  return policy.withLimits(limits, 'the call');
}
