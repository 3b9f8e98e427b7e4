/**
 * The largest request of each profile through the frame door, beside one of a quarter the size.
 * @module
 */
import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buildPeer, type ProfileName } from 'peerward';
import { decodeResponse, openFrame, openSession, type OutgoingCall, profiles } from 'peerward/wire';
import { moduleUrl } from '../built.js';
import { work as weigh } from '../jobs/weigh.js';
import { inScratchFolder, runNode } from '../measure/child.js';
import { interleave, LONG_ROUNDS, type Side } from '../measure/rounds.js';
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

/** The protocol's longest. Sealing is slow, so rounds send the same frame until half of this has passed. */
const DEADLINE_MS = 60_000;

/** A quote takes two bytes of the input and four of the request, which lets one text fill both ceilings. */
function textFilling(name: ProfileName, share: number): string {
  const requestBytes = Math.floor(profiles[name].request * share) - ENVELOPE_BYTES;
  const inputBytes = Math.min(Math.floor(profiles[name].input * share), requestBytes);
  const quotes = Math.floor((requestBytes - inputBytes) / 2);
  return '"'.repeat(quotes).padEnd(inputBytes - quotes - '""'.length, 'abcdefg');
}

/** Writes the files that the probe reads, and gives a function that runs it. */
async function sealRequest(name: ProfileName, text: string, stem: string): Promise<() => Promise<Figures>> {
  const profile = profiles[name];
  const key = randomBytes(32);
  const caller = openSession({ ...scopeFor(key), profile });
  const seal = (json: string): OutgoingCall => caller.request(json, { timeoutMs: DEADLINE_MS });
  const warmUps = Array.from({ length: 20 }, () => seal(JSON.stringify('a'.repeat(4096))).frame);
  const { frame, request } = seal(JSON.stringify(text));

  const order: LargeFrameOrder = {
    profile: name,
    bundle: (await buildPeer(moduleUrl('weigh'))).bundle,
    keyHex: key.toString('hex'),
    warmUps: warmUps.map((small) => Buffer.from(small).toString('base64')),
    frameFile: `${stem}.frame`,
  };
  await writeFile(order.frameFile, frame);
  await writeFile(`${stem}.json`, JSON.stringify(order));

  return async () => {
    const { report } = await runNode<LargeFrameReport>('large-frame', [`${stem}.json`]);
    const payload = openFrame(Buffer.from(report.reply, 'base64'), { key, direction: 'response', profile });
    const { output, observation } = decodeResponse(payload, request, { profile });
    checkAnswer(output ?? observation.failure, JSON.stringify(weigh(text)));
    return {
      [MS_PER_MB]: report.ms / (frame.length / 1e6),
      'message MB': frame.length / 1e6,
      'peak MB': report.peakBytes / 1e6,
      [COPIES]: (report.peakBytes - request.input.length - text.length) / frame.length,
    };
  };
}

function frameSide(side: string, name: ProfileName, share: number, folder: string): Side {
  let send: (() => Promise<Figures>) | undefined;
  let sealedAt = 0;
  async function round(): Promise<Figures> {
    if (!send || Date.now() - sealedAt > DEADLINE_MS / 2) {
      sealedAt = Date.now();
      send = await sealRequest(name, textFilling(name, share), join(folder, side));
    }
    return send();
  }
  // Each probe warms itself up.
  return { name: side, start: async () => ({ round }) };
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
      interleave([frameSide(FULL, name, 1, folder), frameSide(QUARTER, name, 0.25, folder)], LONG_ROUNDS),
    ),
}));
