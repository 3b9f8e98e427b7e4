import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeFrame, parseFrames, toBase64 } from '../../../../host/jobs/stores/frames.js';

const aFrame = fc.record({
  number: fc.nat(),
  writer: fc.stringMatching(/^[0-9a-f]{4}$/),
  note: fc.string({ unit: 'grapheme', maxLength: 4 }),
  records: fc.array(fc.uint8Array({ maxLength: 8 }).map(toBase64), { maxLength: 3 }),
});

/** Writes of which some were cut short, with the frames that a reader must find. */
const aFile = fc.array(fc.tuple(aFrame, fc.option(fc.nat(), { freq: 2 })), { maxLength: 5 }).map((writes) => {
  const frames = [];
  const pieces = writes.map(([frame, cut]) => {
    const whole = encodeFrame(frame);
    const piece = cut === null ? whole : whole.subarray(0, cut % whole.length);
    if (piece.length >= whole.length - 1) frames.push(frame);
    return piece;
  });
  return { frames, bytes: Buffer.concat(pieces) };
});

test('torn frames are skipped, wherever a read ends and the next goes on', () => {
  fc.assert(
    fc.property(aFile, ({ frames, bytes }) => {
      expect(parseFrames(bytes)).toMatchObject({ frames, isDamaged: false });
      for (let split = 0; split < bytes.length; split++) {
        const first = parseFrames(bytes.subarray(0, split));
        const rest = parseFrames(bytes.subarray(first.end));
        if (first.isDamaged || rest.isDamaged || first.frames.length + rest.frames.length !== frames.length)
          return false;
      }
    }),
  );
});

test('no changed byte hides or alters a frame unnoticed', () => {
  fc.assert(
    fc.property(aFile, aFrame, fc.nat(255), (file, last, anyByte) => {
      const bytes = Buffer.concat([file.bytes, encodeFrame(last)]);
      const expected = JSON.stringify([...file.frames, last]);
      for (let at = file.bytes.length; at < bytes.length; at++) {
        for (const byte of [anyByte, 0, ...Buffer.from('\n; f')]) {
          const changed = Buffer.from(bytes);
          changed[at] = byte;
          const { frames, isDamaged } = parseFrames(changed);
          if (!isDamaged && JSON.stringify(frames) !== expected) return false;
        }
      }
    }),
    { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 4) },
  );
});

test('an overwritten end is damage, whatever it is filled with', () => {
  fc.assert(
    fc.property(
      aFrame,
      fc.nat(),
      fc.oneof(fc.nat(255), fc.constantFrom(0, ...Buffer.from('\nA0'))),
      (frame, from, byte) => {
        const bytes = encodeFrame(frame);
        const { frames, isDamaged } = parseFrames(bytes.fill(byte, from % bytes.length));
        // Line breaks alone are what a row of writers would leave who were each killed after one byte.
        if (byte !== 0x0a && !isDamaged) expect(frames).toEqual([frame]);
      },
    ),
  );
});

test('any bytes can be parsed', () => {
  fc.assert(
    fc.property(fc.uint8Array(), (bytes) => parseFrames(Buffer.from([10, ...bytes])).end <= bytes.length + 1),
  );
});
