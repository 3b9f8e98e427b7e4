/**
 * `peerward/gateway`: serves peers to other programs over a sealed socket, and calls them there.
 * @module
 */
export type { Address } from './address.js';
export { connect } from './client/connect.js';
export type { Client, ClientCallOptions, ClientCallResult, ConnectOptions } from './types.js';
export type { GatewayLimits } from './limits.js';
export { serve } from './serve.js';
export type { Gateway, GatewayClient, GatewayContext, GatewayLogEntry, ServeOptions } from './types.js';
