/**
 * What a socket adds to the frame door.
 * @module
 */
import { gatewayClient, gatewayFrames, netEcho } from '../contenders/gateway.js';
import { peerFrames } from '../contenders/peerward.js';
import { order } from '../inputs.js';
import { race } from '../measure/speed.js';
import { echoing } from '../measure/traffic.js';
import { CALLS, ratio, type Row } from './row.js';

export const gatewayRow: Row = {
  name: 'gateway',
  title: 'Echo of 256 B over a Unix socket, 64 in flight',
  note:
    'Frames are sealed beforehand and opened afterwards, except by connect(), which does all its work on ' +
    "the gateway's own thread. The bare echo returns the same frames unopened.",
  targets: [ratio(CALLS, gatewayFrames, 'at least', 0.6, peerFrames)],
  measure() {
    const cases = echoing((variant) => order(variant, 256));
    const sides = [gatewayFrames, peerFrames, gatewayClient, netEcho];
    return race(sides, { job: 'echo', cases, inFlight: 64, latency: true });
  },
};
