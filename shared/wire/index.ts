/**
 * `peerward/wire`: the protocol `leanctx.runtime-exchange/v1`, with no I/O and no sandbox.
 * @module
 */
export { acceptSession } from './accept-session.js';
export {
  decodeRequest,
  decodeResponse,
  encodeRequest,
  encodeResponse,
  frameLength,
  openFrame,
  requestDigest,
  sealFrame,
} from './codec.js';
export { openSession } from './open-session.js';
export { profiles } from './profiles.js';

export type { AcceptingSession, Answer, IncomingCall } from './accept-session.js';
export type { DecodeOptions, EncodeOptions, FrameOptions, HeaderOptions } from './codec.js';
export type { Direction } from './frame.js';
export type {
  Failure,
  FailureCode,
  Invocation,
  InvocationInit,
  Measurement,
  Observation,
  WireRequest,
  WireRequestInit,
  WireResponse,
  WireResponseInit,
} from './messages.js';
export type { CallingSession, OutgoingCall, RequestOptions } from './open-session.js';
export type { Profile } from './profiles.js';
export type { SessionOptions } from './scope.js';
