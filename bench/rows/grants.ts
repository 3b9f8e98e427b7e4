import { isolatedVm } from '../contenders/isolated-vm.js';
import { peerCall } from '../contenders/peerward.js';
import { run } from '../contenders/run.js';
import { race } from '../measure/speed.js';
import { CALLS, ratio, type Row } from './row.js';

export const grantsRow: Row = {
  name: 'grants',
  title: 'A call that awaits ten grants in turn, 64 in flight',
  note: 'Each grant is an async function on the main thread, and answers at once.',
  targets: [ratio(CALLS, peerCall, 'at least', 5, run), ratio(CALLS, peerCall, 'above', 1, isolatedVm)],
  measure: () =>
    race([peerCall, run, isolatedVm], {
      job: 'ten-grants',
      cases: (call) => ({ input: call, expected: call + 10 }),
      inFlight: 64,
      latency: true,
    }),
};
