import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { profiles, sealFrame } from 'peerward/wire';
import { expect, test, vi } from 'vitest';
import { FrameSplitter } from '../../../shared/wire/frame-stream.js';

const key = randomBytes(32);
const frameOf = (size) => Buffer.from(sealFrame(randomBytes(size), { key, direction: 'request' }));
const newSplitter = () => new FrameSplitter('request', profiles.ordinary);

function header(size, magic = 'LCTXIR02') {
  const bytes = Buffer.from(`${magic}    `);
  bytes.writeUInt32BE(size, 8);
  return bytes;
}

function* chunksOf(bytes, sizes) {
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    yield bytes.subarray(at, (at += sizes[turn % sizes.length]));
  }
}

const frameLists = fc.array(fc.integer({ min: 1, max: 300 }).map(frameOf), { maxLength: 6 });
const chunkSizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 14 }), fc.integer({ min: 1, max: 900 })), {
  minLength: 1,
});

test('frames come out whole and in order, and the rest is counted, however they are split', () => {
  fc.assert(
    fc.property(frameLists, chunkSizes, (frames, sizes) => {
      const splitter = newSplitter();
      const found = [];
      let owed = 0;
      for (const chunk of chunksOf(Buffer.concat(frames), sizes)) {
        owed += chunk.length;
        splitter.push(chunk, (frame) => {
          found.push(frame);
          owed -= frame.length;
        });
        expect(splitter.held).toBe(owed);
      }
      expect(found.map((frame) => frame.toString('hex'))).toEqual(
        frames.map((frame) => frame.toString('hex')),
      );
    }),
  );
});

test('a bad header is refused with its twelfth byte, after the frames before it', () => {
  const badHeaders = fc.constantFrom(
    [header(5, 'LCTXIR01'), 'InvalidHeader'],
    [header(0), 'InvalidLength'],
    [header(profiles.ordinary.request + 1), 'InvalidLength'],
  );
  fc.assert(
    fc.property(frameLists, chunkSizes, badHeaders, (frames, sizes, [bad, kind]) => {
      const splitter = newSplitter();
      let count = 0;
      expect(() => {
        for (const chunk of chunksOf(Buffer.concat([...frames, bad]), sizes))
          splitter.push(chunk, () => count++);
      }).toThrow(expect.objectContaining({ code: 'ERR_PROTOCOL', kind }));
      expect(count).toBe(frames.length);
    }),
  );
});

test('the ceiling is that of the direction', () => {
  const largest = header(profiles.artifact_author.request);
  const push = (direction) => new FrameSplitter(direction, profiles.artifact_author).push(largest, () => {});
  expect(() => push('request')).not.toThrow();
  expect(() => push('response')).toThrow(/a response frame holds/);
});

test('the largest frame, a byte at a time, takes memory as it comes and is copied a bounded number of times', () => {
  const frame = frameOf(profiles.ordinary.request);
  const splitter = newSplitter();
  const { allocUnsafeSlow } = Buffer;
  const allocations = [];
  const spy = vi.spyOn(Buffer, 'allocUnsafeSlow').mockImplementation((size) => {
    allocations.push({ size, arrived: splitter.held + 1 });
    return allocUnsafeSlow(size);
  });
  let found;
  for (const chunk of chunksOf(frame, [1])) splitter.push(chunk, (whole) => (found = whole));
  spy.mockRestore();

  expect(frame.equals(found)).toBe(true);
  expect(allocations.filter(({ size, arrived }) => size > 2 * arrived)).toEqual([]);
  const total = allocations.reduce((sum, { size }) => sum + size, 0);
  expect(total).toBeGreaterThanOrEqual(frame.length);
  expect(total).toBeLessThan(3 * frame.length);
});
