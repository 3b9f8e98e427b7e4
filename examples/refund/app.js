// The application. It keeps its jobs and its bank's payments in the working directory, and runs until the refund ends.
import { mkdir, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { createHost } from 'peerward';
import { idempotent, openJobs } from 'peerward/jobs';

const grants = {
  findOrder: idempotent((orderId) => {
    console.log(`Looking up order ${orderId}.`);
    return { account: 'acct-7', cents: 12_900 };
  }),
  approve: (_payment, { suspend }) => suspend({ ask: 'finance' }),
  // A file for each `useId` stands for a bank that makes one payment for each idempotency key.
  pay: idempotent(async (payment, { useId }) => {
    console.log(`Paying ${payment.cents} cents to ${payment.to}.`);
    await mkdir('payments', { recursive: true });
    await writeFile(`payments/${encodeURIComponent(useId)}.json`, JSON.stringify(payment));
  }),
};

const host = createHost();
const jobs = await openJobs(host, { store: './jobs', grants });

// After a restart the id is taken, so this returns the existing job.
let job = await jobs.start(new URL('refund.js', import.meta.url), {
  id: 'refund-1234',
  operation: 'refund',
  input: { orderId: 1234 },
});
if (job.pending.length > 0) console.log('Waiting for approval.');

// A service would go on with its other work. An open store resumes each job that has been answered.
while (job.status === 'suspended' || job.status === 'running') {
  await sleep(200);
  job = await jobs.get(job.id);
}
console.log(`The job ${job.status === 'cancelled' ? 'was cancelled' : job.status}.`);
console.log(job.error?.message ?? JSON.stringify(job.value));
await jobs.close();
await host.close();
