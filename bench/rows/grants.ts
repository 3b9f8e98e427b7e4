import { isolatedVm } from '../contenders/isolated-vm.js';
import { peerCall } from '../contenders/peerward.js';
import { run } from '../contenders/run.js';
import { order } from '../inputs.js';
import { interleave } from '../measure/rounds.js';
import { speedSide, type Workload } from '../measure/speed.js';
import { echoing } from '../measure/traffic.js';
import { CALLS, ratio, type Row } from './row.js';

const smallCall = { ...peerCall, name: 'peerward small call' };

export const grantsRow: Row = {
  name: 'grants',
  title: 'A call that awaits six grants in turn, 64 in flight',
  note: 'Each grant is an async function on the main thread, and answers at once. The small call is an echo of 256 B.',
  targets: [
    ratio(CALLS, peerCall, 'at least', 0.15, smallCall),
    ratio(CALLS, peerCall, 'at least', 5, run),
    ratio(CALLS, peerCall, 'above', 1, isolatedVm),
  ],
  measure() {
    const sixGrants: Workload = {
      job: 'six-grants',
      cases: (call) => ({ input: call, expected: call + 6 }),
      inFlight: 64,
      latency: true,
    };
    const echo = { ...sixGrants, job: 'echo', cases: echoing((variant) => order(variant, 256)) };
    return interleave([
      ...[peerCall, run, isolatedVm].map((contender) => speedSide(contender, sixGrants)),
      speedSide(smallCall, echo),
    ]);
  },
};
