import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeFrame, FrameReader } from '../../../../shared/process-channel.js';
import { gate } from '../../../support/hosts.js';
import { hostOfCopy, order, withFalseChild } from './support.js';

test('a child that breaks the rules is killed, and only its own peer is harmed', async () => {
  const host = await hostOfCopy(withFalseChild);
  const offences = {
    hugeFrame: 'a frame is too long',
    notJson: 'a message is not JSON',
    unknownType: 'a message has the wrong shape',
    wrongField: 'a message has the wrong shape',
    extraField: 'a message has the wrong shape',
    readyAgain: 'it spoke out of turn',
    beginUnasked: 'it spoke out of turn',
    defer: 'it refused its work',
    shirk: 'it refused its work',
  };
  for (const [act, offence] of Object.entries(offences)) {
    const { code, message } = await order(host, { act });
    expect([code, message]).toEqual(['ERR_CRASHED', `the peer's process was killed because ${offence}`]);
  }
  expect((await order(host, { act: 'finish' })).operations).toEqual(['f']);
});

test("a child cannot speak for another peer's call", async () => {
  // Only a child with the default heap is false.
  const host = await hostOfCopy((worker) =>
    withFalseChild(worker).replace(
      "!== 'probe'",
      "!== 'probe' && process.execArgv.join().includes('size=266')",
    ),
  );
  const [asked, answered] = [gate(), gate()];
  const inputs = [];
  const grants = { answer: (input) => (inputs.push(input), asked.open(), answered.opened) };
  const options = { isolation: 'process', grants, limits: { memoryMb: 64, timeoutMs: 50_000 } };
  const honest = host.run('return host.answer(1)', options);
  await asked.opened;

  expect((await order(host, { act: 'speakForOthers' })).message).toContain('answered out of turn');
  answered.open('real');
  expect([await honest, inputs]).toMatchObject([{ value: 'real', logs: [] }, [1]]);
});

const text = fc.string({ unit: 'grapheme' });
const messages = fc.array(
  fc.oneof(
    fc.record({ type: fc.constant('grant'), run: fc.nat(), name: text, input: text }),
    fc.record({ type: fc.constant('log'), entry: fc.record({ message: fc.string({ unit: 'binary' }) }) }),
    fc.record({
      type: fc.constant('resume'),
      deliveries: fc.array(
        fc.oneof(fc.constant({ kind: 'timer' }), fc.record({ kind: fc.constant('answer'), value: text })),
      ),
    }),
  ),
);

test('frames are read the same however the stream is cut', () => {
  fc.assert(
    fc.property(messages, fc.integer({ min: 1, max: 200 }), (sent, step) => {
      const stream = Buffer.concat(sent.map(encodeFrame));
      const reader = new FrameReader(2 ** 23);
      const read = [];
      for (let at = 0; at < stream.length; at += step)
        read.push(...reader.read(stream.subarray(at, at + step)));
      expect(read).toEqual(sent);
    }),
  );
});

test('a frame whose texts do not fill it exactly is refused', () => {
  fc.assert(
    fc.property(text, fc.integer({ min: -4, max: 4 }).filter(Boolean), (input, change) => {
      const frame = encodeFrame({ type: 'grant', run: 1, grant: 0, name: 'a', input });
      frame.writeUInt32LE(frame.readUInt32LE() + change);
      const stream = Buffer.concat([frame, Buffer.alloc(4)]);
      expect(() => new FrameReader(2 ** 23).read(stream).next()).toThrow(RangeError);
    }),
  );
});
