import { setImmediate } from 'node:timers/promises';
import { connect } from 'peerward/gateway';
import { encodeRequest, openFrame, openSession, profiles, sealFrame } from 'peerward/wire';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { FrameSplitter } from '../../../../shared/wire/frame-stream.js';
import { failure } from '../../../support/hosts.js';
import { clientOf, startGateway } from './client-support.js';
import { served } from './served.js';

const until = (condition) => vi.waitUntil(condition, { timeout: 10_000, interval: 5 });
const SAFE_TO_RETRY = { code: 'resource_limit', retryable_by_host: true };

describe('a drain', () => {
  test('says that a late call is safe to retry, and finishes the one in progress', async () => {
    const { gateway, socket, held } = await startGateway();
    const client = clientOf(socket);
    const begun = client.call('shop.hold', 'begun');
    await until(() => held.has('begun'));
    const closed = gateway.close();
    expect((await failure(client.call('shop.hold', 'late'), 'ERR_BUSY')).message).toContain('safe to retry');
    expect((await failure(client.call('shop.hold', 'later'), 'ERR_CLOSED')).message).toContain(
      'safe to retry',
    );
    held.get('begun')();
    expect((await begun).value).toBe('begun');
    await closed;
    expect([...held.keys()]).toEqual(['begun']);
  });

  test.each([{}, { listen: { port: 0 } }])('under load leaves no call in doubt, with %j', async (options) => {
    const { gateway, key, host } = await served(options);
    let answered = 0;
    async function callUntilRefused(client) {
      for (;;) {
        const error = await client.call('tools.echo', 1).then(
          () => void answered++,
          (thrown) => thrown,
        );
        if (error) return error.code;
      }
    }
    const clients = Array.from({ length: 4 }, () => connect(gateway.address, { client: 'app', key }));
    const callers = clients.flatMap((client) => Array.from({ length: 8 }, () => callUntilRefused(client)));
    await until(() => answered > 200);
    await gateway.close();
    const codes = await Promise.all(callers);
    expect(codes.filter((code) => code !== 'ERR_BUSY' && code !== 'ERR_CLOSED')).toEqual([]);
    expect(host.stats().succeeded).toBe(answered);
  });

  test('answers the requests that were waiting for room, and one that had only partly come', async () => {
    const { gateway, open, waits, release } = await served({ limits: { inFlight: 1 } });
    const client = await open('wait');
    const [begun, waiting, partial] = ['begun', 'waiting', 'partial'].map(client.prepare);
    client.socket.write(Buffer.concat([begun.frame, waiting.frame, partial.frame.subarray(0, 40)]));
    await until(() => waits.length === 1);
    void gateway.close();
    client.socket.write(partial.frame.subarray(40));
    const replies = Promise.all([waiting.reply, partial.reply]);
    release();
    expect(await Promise.race([replies, client.closed])).toMatchObject([SAFE_TO_RETRY, SAFE_TO_RETRY]);
    expect(await begun.reply).toBe('begun');
    expect(waits).toHaveLength(1);
  });

  test('that runs out of time tells the calls that never started from those that did', async () => {
    let asked = 0;
    const admit = () => ++asked === 1 || new Promise(() => undefined);
    const { gateway, key, waits } = await served({ limits: { drainMs: 50 }, hostOptions: { admit } });
    const client = connect(gateway.address, { client: 'app', key });
    const started = failure(client.call('tools.wait', 1), 'ERR_CRASHED');
    const unstarted = failure(client.call('tools.wait', 2), 'ERR_BUSY');
    await until(() => waits.length === 1 && asked === 2);
    await Promise.all([gateway.close(), started, unstarted]);
  });

  test('of the peer says that a new call is safe to retry', async () => {
    const { gateway, key, peer } = await served();
    await peer.close();
    await failure(connect(gateway.address, { client: 'app', key }).call('tools.echo'), 'ERR_BUSY');
  });

  test('ends although a client goes on sending, and answers all that it sent', async () => {
    const { gateway, open } = await served();
    const client = await open('echo');
    const closed = gateway.close();
    const ended = client.closed.then(() => 'unanswered');
    while (client.socket.writable) {
      expect(await Promise.race([client.call(1), ended])).toMatchObject(SAFE_TO_RETRY);
      // Between two immediates Node polls the socket, and so sees the end of the stream.
      await setImmediate();
      await setImmediate();
    }
    await closed;
    expect(client.replies.length).toBeGreaterThan(1);
  });
});

/** A connection on which a test seals requests that a proper client would refuse to make. */
async function carelessClient() {
  const { open, host, log } = await served();
  const { socket, closed, scope } = await open('echo');
  const { key } = scope;
  const replies = [];
  const splitter = new FrameSplitter('response', profiles.ordinary);
  socket.removeAllListeners('data').on('data', (chunk) => {
    splitter.push(chunk, (frame) => {
      const text = Buffer.from(openFrame(frame, { key, direction: 'response' })).toString();
      const { output, observation } = JSON.parse(text);
      replies.push(output ? JSON.parse(output) : observation.failure);
    });
  });
  const seal = (payload) => sealFrame(payload, { key, direction: 'request' });
  function frameOf(sequence, changes = {}) {
    const { request } = openSession(scope).request(String(sequence));
    return seal(encodeRequest({ ...request, input: request.input, sequence, ...changes }));
  }
  const send = (...frames) => socket.write(Buffer.concat(frames));
  return { host, log, closed, replies, seal, frameOf, send };
}

describe('a bad frame fails alone', () => {
  test.each([
    ['is stale', () => ({ deadline_unix_ms: Date.now() - 10 }), SAFE_TO_RETRY],
    ['has a deadline too far ahead', () => ({ deadline_unix_ms: Date.now() + 90_000 }), SAFE_TO_RETRY],
    ['is out of scope', () => ({ session_id: 'other' }), { code: 'policy_rejected' }],
  ])('and is answered, if it %s', async (_, changes, expected) => {
    const { host, log, closed, replies, frameOf, send } = await carelessClient();
    const bad = frameOf(2, changes());
    send(frameOf(1), bad, frameOf(3), frameOf(4));
    await Promise.race([until(() => replies.length === 4), closed]);
    expect(replies.filter(Number.isInteger).sort()).toEqual([1, 3, 4]);
    expect(replies.find((reply) => reply.code)).toMatchObject(expected);
    expect(host.stats()).toMatchObject({ succeeded: 3, failed: 0 });
    expect(log).toMatchObject([{ event: 'frame-refused', requestId: 'request-1' }]);
  });

  test.each([
    ['is no request', [1, 'noise', 3, 4], [1, 3, 4]],
    ['is no request, and used no sequence number', [1, 'noise', 2, 3], [1, 2, 3]],
    ['is a repeat', [1, 2, 1, 2, 3], [1, 2, 3]],
    ['follows a gap', [1, 3, 4, 2, 3, 5], [1, 4, 5]],
    ['is far ahead', [1, 99, 2, 3], [1, 2, 3]],
  ])('and ends the connection once that is quiet, if it %s', async (_, sent, expected) => {
    const { host, log, closed, replies, seal, frameOf, send } = await carelessClient();
    send(...sent.map((each) => (each === 'noise' ? seal(Buffer.from('{"a":')) : frameOf(each))));
    await closed;
    expect(replies.sort()).toEqual(expected);
    expect(host.stats().succeeded).toBe(expected.length);
    expect(log).toMatchObject([{ event: 'frame-refused' }]);
  });

  test.each([-3000, 3_600_000])("and a step of %i ms in the gateway's clock fails none", async (stepMs) => {
    const { closed, replies, frameOf, send } = await carelessClient();
    const frames = [1, 2].map((sequence) => frameOf(sequence, { deadline_unix_ms: Date.now() + 59_000 }));
    const realNow = Date.now;
    const clock = vi.spyOn(Date, 'now').mockImplementation(() => realNow() + stepMs);
    onTestFinished(() => clock.mockRestore());
    send(...frames);
    await Promise.race([until(() => replies.length === 2), closed]);
    expect(replies.sort()).toEqual([1, 2]);
  });
});
