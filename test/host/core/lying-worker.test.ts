import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { failure, testHost } from '../../support/hosts.js';

const digestOf = (text) => `sha256:${hash('sha256', text)}`;

function honestAnswer({ requestDigest }) {
  const output = '"the answer"';
  return { requestDigest, outputDigest: digestOf(output), output };
}

/** A pool whose one worker does whatever `behave` says with each call. */
function poolOf(behave) {
  const cancelled = [];
  const lane = { takesNewCalls: true, isIdle: true, cancel: (run) => cancelled.push(run) };
  let source;
  function work() {
    const command = source.take(lane);
    const emit = (event) => source.emit(JSON.parse(JSON.stringify({ run: command.run, ...event })));
    if (command?.type === 'load') emit({ type: 'loaded', cpuMs: 0, operations: '["get"]' });
    if (command?.type !== 'call') return;
    const response = honestAnswer(command);
    const answer = (extra = {}) => emit({ type: 'answered', cpuMs: 1, ...response, ...extra });
    behave({ response, answer, emit });
  }
  return {
    cancelled,
    open: (given) => (source = given),
    wake: () => setImmediate(work),
    forget() {},
    stats: () => ({ workers: 1, parkedBytes: 0, guards: [] }),
    close: async () => {},
  };
}

async function callWith(behave, grants = {}) {
  const pool = poolOf(behave);
  const receipts = [];
  const host = testHost({ pool, limits: { timeoutMs: 50 }, onReceipt: (receipt) => receipts.push(receipt) });
  const peer = await host.load({ source: 'export function get() {}' }, { grants });
  return { outcome: peer.call('get'), pool, receipts };
}

test('an honest worker is believed', async () => {
  const { outcome } = await callWith(({ answer }) => answer());
  expect((await outcome).value).toBe('the answer');
});

test('a long turn is counted from its start, and not from when the host heard of it', async () => {
  const { outcome } = await callWith(({ emit, answer }) =>
    setTimeout(() => {
      emit({ type: 'running' });
      answer({ cpuMs: 20 });
    }, 30),
  );
  expect((await outcome).receipt.cpuMs).toBe(20);
});

const withOutput = (output) => (response) =>
  Object.assign(response, { output, outputDigest: digestOf(output) });

test.each([
  ['a wrong request digest', (response) => (response.requestDigest = digestOf('another'))],
  ['no request digest', (response) => delete response.requestDigest],
  ['a wrong output digest', (response) => (response.output = '"the forgery"')],
  ['an output that is not text', (response) => (response.output = ['"the answer"'])],
  ['a lone surrogate, which has the digest of another text', withOutput('"the forgery\ud800"')],
  ['too large an output', withOutput(`"${'x'.repeat(2 ** 20)}"`)],
])('a response with %s is refused', async (_, lie) => {
  const { outcome } = await callWith(({ response, answer }) => {
    lie(response);
    answer();
  });
  const error = await failure(outcome, 'ERR_PROTOCOL');
  expect(error.receipt).toMatchObject({ status: 'failed', errorCode: 'ERR_PROTOCOL' });
  expect(error.receipt.outputDigest).toBeUndefined();
  expect(error.message).not.toMatch(/the (answer|forgery)/);
});

test("one call's answer does not do for another call with the same input", async () => {
  let first;
  const host = testHost({ pool: poolOf(({ response, answer }) => answer((first ??= response))) });
  const peer = await host.load({ source: 'export function get() {}' });
  await peer.call('get');
  await failure(peer.call('get'), 'ERR_PROTOCOL');
});

test('a worker cannot attach a receipt of its own', async () => {
  const { outcome, receipts } = await callWith(({ answer }) =>
    answer({ receipt: { id: 'mine' }, dropped: { grants: 7 } }),
  );
  const { receipt } = await outcome;
  expect([receipt.id === 'mine', receipt.dropped, receipts]).toEqual([false, undefined, [receipt]]);
});

test('a rebuilt call that asks a grant for something else fails, and the grant does not run', async () => {
  const paid = [];
  let attempt = 0;
  function payThenDie({ emit }) {
    emit({ type: 'grant', grant: 0, name: 'pay', input: String(++attempt) });
    emit({ type: 'lost', cpuMs: 0, fate: 'died' });
  }
  const { outcome } = await callWith(payThenDie, { pay: (cents) => paid.push(cents) });
  expect((await failure(outcome, 'ERR_CRASHED')).message).toContain('behaved differently');
  expect(paid).toEqual([1]);
});

test('a late answer is dropped, after the host has written the failure itself', async () => {
  let answerLate;
  const { outcome, pool, receipts } = await callWith(({ answer, emit }) => {
    emit({ type: 'running' });
    answerLate = answer;
  });
  await failure(outcome, 'ERR_TIMEOUT');
  expect(pool.cancelled).toHaveLength(1);
  expect(answerLate()).toBe(false);
  expect(receipts.map(({ status }) => status)).toEqual(['failed']);
});

test('an answer that admits to being late is refused', async () => {
  const { outcome } = await callWith(({ answer }) => answer({ cpuMs: 51 }));
  await failure(outcome, 'ERR_TIMEOUT');
});

test('a second answer is dropped', async () => {
  const { outcome, receipts } = await callWith(({ answer }) => [answer(), answer()]);
  await outcome;
  expect(receipts).toHaveLength(1);
});

test('a worker cannot use what was not granted, or more often than the limit', async () => {
  const ask = (name, grant) => ({ type: 'grant', grant, name, input: '' });
  await failure((await callWith(({ emit }) => emit(ask('constructor', 0)))).outcome, 'ERR_PROTOCOL');

  let uses = 0;
  const flood = ({ emit }) => Array.from({ length: 2000 }, (_, grant) => emit(ask('count', grant)));
  await failure((await callWith(flood, { count: () => ++uses })).outcome, 'ERR_LIMIT');
  expect(uses).toBe(1000);
});

test.each([
  ['repeats', [0, 0]],
  ['starts again', [0, 1, 0]],
  ['skips', [0, 2]],
])('a worker that %s a request for a grant is refused, and the grant does not run', async (_, numbers) => {
  let uses = 0;
  let askNext;
  // A busy host starts a grant later, and not at all once its call has failed. So each request waits for the last grant.
  function ask({ emit }) {
    askNext = () => emit({ type: 'grant', grant: numbers[uses], name: 'pay', input: '' });
    askNext();
  }
  function pay() {
    if (++uses < numbers.length) setImmediate(askNext);
  }
  await failure((await callWith(ask, { pay })).outcome, 'ERR_PROTOCOL');
  expect(uses).toBe(numbers.length - 1);
});

test("a worker cannot claim one of the host's own error codes", async () => {
  const { outcome } = await callWith(({ emit }) =>
    emit({ type: 'failed', cpuMs: 0, fault: { code: 'ERR_DENIED', message: 'no', thrown: '{' } }),
  );
  await failure(outcome, 'ERR_CRASHED');
});
