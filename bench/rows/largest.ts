/**
 * The largest request of each profile through the frame door, beside one of a quarter the size.
 * @module
 */
import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buildPeer, type ProfileName } from 'peerward';
import { decodeResponse, openFrame, openSession, profiles } from 'peerward/wire';
import { moduleUrl } from '../built.js';
import { work as weigh } from '../jobs/weigh.js';
import { inScratchFolder, runNode } from '../measure/child.js';
import { interleave, type Side } from '../measure/rounds.js';
import { checkAnswer } from '../measure/traffic.js';
import type { LargeFrameOrder, LargeFrameReport } from '../probes/large-frame.js';
import { scopeFor } from '../scope.js';
import type { Figures, Row } from './row.js';

const FULL = 'largest';
const QUARTER = 'a quarter of it';
const MS_PER_MB = 'ms per MB';
const COPIES = 'peak beside sandbox ÷ message';

/** How much more a byte may cost at four times the size. Were time quadratic, it would cost 4 times as much. */
const LINEAR = 1.5;

/** Room for the fields around the input. */
const ENVELOPE_BYTES = 1024;

/** The protocol's longest. All rounds of a row send the same frame, so they must end within it. */
const DEADLINE_MS = 60_000;

/** A quote takes two bytes of the input and four of the request, which lets one text fill both ceilings. */
function textFilling(name: ProfileName, share: number): string {
  const requestBytes = Math.floor(profiles[name].request * share) - ENVELOPE_BYTES;
  const inputBytes = Math.min(Math.floor(profiles[name].input * share), requestBytes);
  const quotes = Math.floor((requestBytes - inputBytes) / 2);
  return '"'.repeat(quotes).padEnd(inputBytes - quotes - '""'.length, 'abcdefg');
}

function frameSide(side: string, name: ProfileName, share: number, folder: string): Side {
  return {
    name: side,
    async start() {
      const profile = profiles[name];
      const key = randomBytes(32);
      const caller = openSession({ ...scopeFor(key), profile });
      const seal = (json: string) => caller.request(json, { timeoutMs: DEADLINE_MS });
      const warmUps = Array.from({ length: 20 }, () => seal(JSON.stringify('a'.repeat(4096))).frame);
      const text = textFilling(name, share);
      const json = JSON.stringify(text);
      const { frame, request } = seal(json);

      const orderFile = join(folder, `${share}.json`);
      const order: LargeFrameOrder = {
        profile: name,
        bundle: (await buildPeer(moduleUrl('weigh'))).bundle,
        keyHex: key.toString('hex'),
        warmUps: warmUps.map((small) => Buffer.from(small).toString('base64')),
        frameFile: join(folder, `${share}.frame`),
      };
      await writeFile(order.frameFile, frame);
      await writeFile(orderFile, JSON.stringify(order));

      function check(reply: Uint8Array): void {
        const payload = openFrame(reply, { key, direction: 'response', profile });
        const { output, observation } = decodeResponse(payload, request, { profile });
        checkAnswer(output ?? observation.failure, JSON.stringify(weigh(text)));
      }

      return {
        async round(): Promise<Figures> {
          const { report } = await runNode<LargeFrameReport>('large-frame', [orderFile]);
          check(Buffer.from(report.reply, 'base64'));
          return {
            [MS_PER_MB]: report.ms / (frame.length / 1e6),
            'message MB': frame.length / 1e6,
            'peak MB': report.peakBytes / 1e6,
            [COPIES]: (report.peakBytes - json.length - text.length) / frame.length,
          };
        },
      };
    },
  };
}

export const largestRows = (Object.keys(profiles) as ProfileName[]).map((name): Row => ({
  name: `largest-${name}`,
  title: `The largest request of the profile ${name}`,
  note:
    "The peak is a new process's growth in resident size, the frame included. The sandbox's share is taken " +
    "to be the least that it must hold: the input's text and its parsed value.",
  targets: [
    { metric: MS_PER_MB, of: FULL, to: QUARTER, is: 'at most', bound: LINEAR },
    { metric: COPIES, of: FULL, is: 'at most', bound: 6 },
  ],
  measure: () =>
    inScratchFolder((folder) =>
      interleave([frameSide(FULL, name, 1, folder), frameSide(QUARTER, name, 0.25, folder)]),
    ),
}));
