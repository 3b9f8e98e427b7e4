import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Channel } from '../../../host/pools/nats/channel.js';

function endOf(sends, key, maxPayload) {
  const [outbox, heard] = [[], []];
  const broker = { maxPayload, publish: (_, frame) => outbox.push(frame) };
  return {
    outbox,
    heard,
    channel: new Channel({ broker, subject: '', key }, sends, (message) => heard.push(message)),
  };
}

const fates = fc.array(fc.constantFrom('pass', 'pass', 'drop', 'repeat', 'alter', 'reflect', 'delay'), {
  maxLength: 60,
  size: 'max',
});
const lengths = fc.array(fc.oneof({ weight: 30, arbitrary: fc.nat(3000) }, fc.constant(1_048_576)), {
  maxLength: 12,
});

test('whatever a broker does to frames for a while, each message arrives once and in order', () => {
  fc.assert(
    fc.property(lengths, fates, fc.constantFrom(4096, 1_048_576), (sizes, script, maxPayload) => {
      const key = randomBytes(32);
      const [host, worker] = [endOf('request', key, maxPayload), endOf('response', key, maxPayload)];
      const messages = sizes.map((size, index) => ({
        type: 'bundle',
        digest: String(index),
        bundle: 'x'.repeat(size),
      }));
      for (const message of messages) {
        host.channel.send(message);
        if (message.bundle.length % 2 === 0) host.channel.flush();
      }
      host.channel.flush();

      const left = [...script];
      function carry(from, to) {
        for (const frame of from.outbox.splice(0)) {
          expect(frame.length).toBeLessThanOrEqual(maxPayload);
          const fate = left.pop() ?? 'pass';
          if (fate === 'pass' || fate === 'repeat') to.channel.receive(frame);
          if (fate === 'repeat' || fate === 'delay') from.outbox.push(frame);
          if (fate === 'alter') to.channel.receive(frame.with(40, frame[40] ^ 1));
          if (fate === 'reflect') from.channel.receive(frame);
        }
      }
      for (
        let round = 0;
        round < 400 && (worker.heard.length < messages.length || left.length > 0);
        round++
      ) {
        carry(host, worker);
        carry(worker, host);
        for (const { channel } of [host, worker]) channel.tick();
      }
      expect([worker.heard, host.heard]).toEqual([messages, []]);
    }),
  );
});

test('an old frame is no sign of life', () => {
  const key = randomBytes(32);
  const [host, worker] = [endOf('request', key, 4096), endOf('response', key, 4096)];
  for (let ticks = 0; ticks < 2; ticks++) worker.channel.tick();
  const silences = [1, 2].map(() => {
    host.channel.tick();
    host.channel.receive(worker.outbox[0]);
    return host.channel.silence;
  });
  expect(silences).toEqual([0, 1]);
});
