import { moduleUrl } from '../built.js';
import { type Contender, directly, type Job } from './contender.js';

/** The job as an ordinary function call: no worker, no copy and no sandbox. */
export const plainNode: Contender = {
  name: 'plain Node',
  async open(name) {
    const job = (await import(moduleUrl(name).href)) as Job;
    return { prepare: directly(async (input) => job.work(input)), close() {} };
  },
};
