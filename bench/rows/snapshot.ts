/**
 * Whether a peer's size slows its calls.
 * @module
 */
import { moduleUrl } from '../built.js';
import { calls, newHost } from '../contenders/peerward.js';
import { order } from '../inputs.js';
import { interleave, type Side } from '../measure/rounds.js';
import { speedSide } from '../measure/speed.js';
import { echoing } from '../measure/traffic.js';
import { CALLS, ratio, type Row } from './row.js';

function peerSide(name: string, job: string): Side {
  return {
    name,
    async start() {
      const host = newHost();
      const peer = await host.load(moduleUrl(job));
      // Only the thread that ran the top level has a snapshot yet.
      const size = { 'snapshot MB': host.stats().snapshotBytes / 1e6 };
      const open = async () => ({ prepare: calls(peer), close: () => host.close() });
      const cases = echoing((variant) => order(variant, 256));
      const started = await speedSide({ name, open }, { job, cases, inFlight: 64 }).start();
      return { ...started, overall: () => size };
    },
  };
}

const large = peerSide('large peer', 'lookup');
const small = peerSide('small peer', 'echo');

export const snapshotRow: Row = {
  name: 'snapshot',
  title: 'Echo of 256 B by a peer with an 11 MB snapshot, 64 in flight',
  note: 'The large peer fills a Map at its top level, and reads one entry in each call.',
  targets: [ratio(CALLS, large, 'at least', 0.7, small)],
  measure: () => interleave([large, small]),
};
