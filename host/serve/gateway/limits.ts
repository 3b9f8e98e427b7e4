/**
 * What a gateway lets its connections use: each limit, its range and its default.
 * @module
 */
import { anInteger, checkOptions, overlay, type Rules } from '../../../shared/options.js';

export interface GatewayLimits {
  /** Connections that have proved their key. Default 1,024. */
  connections?: number | undefined;
  /** The part of those that one client may have. Default 256. */
  clientConnections?: number | undefined;
  /** Connections that have yet to prove a key. One more closes the oldest. Default 512. */
  handshakes?: number | undefined;
  /** The time to prove a key. Default 5,000. */
  handshakeMs?: number | undefined;
  /** How long a connection may have no call and no frame under way. Default 300,000. */
  idleMs?: number | undefined;
  /** The time to send the rest of a frame, or to take the replies that wait. Default 30,000. */
  frameMs?: number | undefined;
  /** What has arrived of unfinished frames, over all connections. Default 256. */
  partialMb?: number | undefined;
  /** Unanswered calls of one connection, at which it is no longer read. Default 256. */
  inFlight?: number | undefined;
  /** Unanswered requests and unsent replies of one connection, at which it is no longer read. Default 16. */
  bufferedMb?: number | undefined;
  /** How long a connection that is being closed may take over its calls. Default 65,000. */
  drainMs?: number | undefined;
}

export type ResolvedLimits = Record<keyof GatewayLimits, number>;

const DEFAULT_GATEWAY_LIMITS: ResolvedLimits = {
  connections: 1024,
  clientConnections: 256,
  handshakes: 512,
  handshakeMs: 5000,
  idleMs: 300_000,
  frameMs: 30_000,
  partialMb: 256,
  inFlight: 256,
  bufferedMb: 16,
  // A little more than the furthest deadline that a request can have.
  drainMs: 65_000,
};

const aCount = anInteger(1, 1_000_000);
/** One day. */
const aDuration = anInteger(1, 86_400_000);
const aSize = anInteger(1, 65_536);

export const GATEWAY_LIMIT_RULES: Rules<GatewayLimits> = {
  connections: aCount,
  clientConnections: aCount,
  handshakes: aCount,
  handshakeMs: aDuration,
  idleMs: aDuration,
  frameMs: aDuration,
  partialMb: aSize,
  inFlight: aCount,
  bufferedMb: aSize,
  drainMs: aDuration,
};

/** Checks `limits`, and fills in the defaults. */
export function resolveLimits(limits: GatewayLimits, subject: string): ResolvedLimits {
  checkOptions(limits, GATEWAY_LIMIT_RULES, `${subject}: limits`);
  return overlay(DEFAULT_GATEWAY_LIMITS, limits);
}
