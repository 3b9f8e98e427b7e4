/** The job that is interrupted. Each step is one effect at the bank, which answers it with a ticket. */
export async function refund({ job, longSleepMs }, host) {
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const nonce = crypto.randomUUID();
  const tickets = {};

  /** A use that the application voided gives null. It has had no effect, so the step is tried again. */
  async function perform(grant, step) {
    while (!tickets[step]) tickets[step] = await host[grant]({ job, step, nonce });
  }

  console.log('began');
  await Promise.all([perform('send', 'reserve'), perform('quote', 'price'), perform('send', 'notify')]);
  await sleep(1);
  await Promise.all([perform('approve', 'approval'), perform('send', 'remind')]);
  console.log('approved');
  await sleep(longSleepMs);
  await perform('send', 'pay');
  console.log('paid');
  return { nonce, tickets };
}
