import { peerCall } from '../contenders/peerward.js';
import { piscina } from '../contenders/piscina.js';
import { order } from '../inputs.js';
import { race } from '../measure/speed.js';
import { cycling } from '../measure/traffic.js';
import { CALLS, ratio, type Row } from './row.js';

export const zodRow: Row = {
  name: 'zod',
  title: 'Validating 256 B with zod, 64 in flight',
  note: 'The module parses one value at its top level, so that zod has set itself up.',
  targets: [ratio(CALLS, peerCall, 'at least', 0.45, piscina)],
  measure() {
    // The schema drops the unknown field, so an echo would be a wrong answer.
    const cases = cycling((variant) => {
      const expected = order(variant, 256 - ',"extra":1'.length);
      return { input: { ...expected, extra: 1 }, expected };
    });
    return race([peerCall, piscina], { job: 'validate', cases, inFlight: 64, latency: true });
  },
};
