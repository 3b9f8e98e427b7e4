import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { failure, testHost } from '../../support/hosts.js';

const digestOf = (text) => `sha256:${hash('sha256', text)}`;

function honestResponse(requestText) {
  const { protocol_version, invocation } = JSON.parse(requestText);
  const output = '"the answer"';
  const observation = {
    schema_version: 1,
    invocation_id: invocation.invocation_id,
    status: 'succeeded',
    output_ref: 'output',
    output_digest: digestOf(output),
    source_lineage: [invocation.input_ref],
    measurements: [],
  };
  return { protocol_version, request_digest: digestOf(requestText), observation, output };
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
    const response = honestResponse(command.request);
    const answer = (extra = {}) =>
      emit({ type: 'answered', cpuMs: 1, response: JSON.stringify(response), ...extra });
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

test.each([
  ['a wrong request digest', (response) => (response.request_digest = digestOf('another'))],
  ['a wrong output digest', (response) => (response.output = '"the forgery"')],
  ['foreign lineage', (response) => response.observation.source_lineage.push('elsewhere')],
  ['a receipt of its own', (response) => (response.observation.receipt_link = { receipt_ref: 'mine' })],
  ["another call's id", (response) => (response.observation.invocation_id = 'another')],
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
  const ask = ({ emit }) =>
    numbers.forEach((grant) => emit({ type: 'grant', grant, name: 'pay', input: '' }));
  await failure((await callWith(ask, { pay: () => ++uses })).outcome, 'ERR_PROTOCOL');
  expect(uses).toBe(numbers.length - 1);
});

test("a worker cannot claim one of the host's own error codes", async () => {
  const { outcome } = await callWith(({ emit }) =>
    emit({ type: 'failed', cpuMs: 0, fault: { code: 'ERR_DENIED', message: 'no', thrown: '{' } }),
  );
  await failure(outcome, 'ERR_CRASHED');
});
