/**
 * What a gateway lets its connections use: each limit, its range and its default.
 * @module
 */
import { anInteger, checkOptions, overlay, type Rules } from '../../../shared/options.js';

/** Limits on a gateway's connections. See docs/reference/gateway.md#limits for what happens at each limit. */
export interface GatewayLimits {
  /** Maximum number of authenticated connections. Default 1,024. */
  connections?: number | undefined;
  /** Maximum number of connections for one client. Default 256. */
  clientConnections?: number | undefined;
  /** Maximum number of connections that are not yet authenticated. One more closes the oldest. Default 512. */
  handshakes?: number | undefined;
  /** How long a new connection has to authenticate. Default 5,000. */
  handshakeMs?: number | undefined;
  /** How long a connection may stay idle. Default 300,000. */
  idleMs?: number | undefined;
  /** How long a client has to finish sending a request, or to read waiting replies. Default 30,000. */
  frameMs?: number | undefined;
  /** Memory for partly received requests, across all connections. Default 256. */
  partialMb?: number | undefined;
  /** The gateway stops reading a connection that has this many unanswered calls. Default 256. */
  inFlight?: number | undefined;
  /** The gateway stops reading a connection whose pending requests and replies reach this size. Default 16. */
  bufferedMb?: number | undefined;
  /** How long running calls have to finish when their connection is being closed. Default 65,000. */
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
