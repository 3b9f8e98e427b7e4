import { workerData } from 'piscina';
import type { Job } from '../contenders/contender.js';

const job = (await import(workerData as string)) as Job;

export default function handle(json: string): string {
  return JSON.stringify(job.work(JSON.parse(json)));
}
