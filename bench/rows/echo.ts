/**
 * A value goes in and comes back: the cost of a call itself, through both doors.
 * @module
 */
import type { Contender } from '../contenders/contender.js';
import { isolatedVm, isolatedVmCopy } from '../contenders/isolated-vm.js';
import { peerCall, peerFrames, peerProcess, peerShared, structuredPeers } from '../contenders/peerward.js';
import { piscina } from '../contenders/piscina.js';
import { quickjs } from '../contenders/quickjs.js';
import { run } from '../contenders/run.js';
import { KIB, order, records, structured } from '../inputs.js';
import { race } from '../measure/speed.js';
import { echoing } from '../measure/traffic.js';
import { CALLS, P50, ratio, type Row, type Target } from './row.js';

const BOTH_DOORS = [peerCall, peerFrames, piscina, run];
const FRAME_TARGET = ratio(CALLS, peerFrames, 'at least', 0.7, peerCall);

function echoRow(
  size: string,
  bytes: number,
  inFlight: number,
  targets: Target[],
  more: Contender[] = [],
): Row {
  return {
    name: `echo-${size.replace(' ', '').toLowerCase()}`,
    title: `Echo of ${size}, ${inFlight} in flight`,
    targets,
    measure() {
      const cases = echoing((variant) => order(variant, bytes));
      return race([...BOTH_DOORS, ...more], { job: 'echo', cases, inFlight, latency: true });
    },
  };
}

const SMALL_TARGETS = [
  ratio(CALLS, peerCall, 'at least', 100, run),
  ratio(CALLS, peerCall, 'at least', 1.1, piscina),
  ratio(CALLS, peerCall, 'at least', 8, isolatedVm),
  ratio(P50, peerCall, 'at most', 4, piscina),
  FRAME_TARGET,
];

export const echoRows: Row[] = [
  echoRow('256 B', 256, 64, SMALL_TARGETS, [isolatedVm, quickjs]),
  echoRow('4 KiB', 4 * KIB, 64, [FRAME_TARGET]),
  echoRow('64 KiB', 64 * KIB, 16, []),
  echoRow('900 KiB', 900 * KIB, 4, []),
];

export const contextRow: Row = {
  name: 'context',
  title: 'Echo of 256 B in a fresh V8 context, 64 in flight',
  note: "peerward's peer has one process, while isolated-vm has two isolates, so p50 is the closer comparison.",
  targets: [],
  measure() {
    const cases = echoing((variant) => order(variant, 256));
    return race([peerProcess, isolatedVm], { job: 'echo', cases, inFlight: 64, latency: true });
  },
};

export const recordsRow: Row = {
  name: 'records',
  title: 'Echo of 64 KiB of small records, 16 in flight',
  targets: [
    ratio(CALLS, peerCall, 'at least', 15, run),
    ...[peerProcess, peerShared].map((peer) => ratio(CALLS, peer, 'above', 1, isolatedVm)),
  ],
  measure() {
    const cases = echoing((variant) => records(variant, 64 * KIB));
    return race([peerCall, peerProcess, peerShared, piscina, run, isolatedVm, quickjs], {
      job: 'echo',
      cases,
      inFlight: 16,
    });
  },
};

export const structuredRow: Row = {
  name: 'structured',
  title: 'Echo of 1,000 records with a Date in each, a Map of 100 entries and 16 KiB of bytes, 4 in flight',
  targets: [],
  measure() {
    return race([...structuredPeers, isolatedVmCopy], {
      job: 'echo',
      cases: echoing(structured),
      inFlight: 4,
    });
  },
};
