/**
 * Decodes a structured value that a peer sent, without holding the event loop. The text is parsed in slices, and
 * then revived in slices, which go by the clock because a peer can make a few members very slow.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { millisecondsOf } from '../../../shared/processor-time.js';
import { decodePlainValue, mayHoldBytes, type Walk } from '../../../shared/values/decode.js';
import { MAX_VALUE_DEPTH } from '../../../shared/values/format.js';
import { nodeBase64 } from '../../../shared/values/node-base64.js';
import { Reviver } from '../../../shared/values/structured/decode.js';
import type { FromToken } from '../../../shared/values/tokens.js';
import type { Slices } from '../scheduling/paced-steps.js';
import { spendIteration } from '../scheduling/pacer.js';
import {
  decodeThen,
  defineMember,
  needsSlices,
  parseInSlices,
  type Assembly,
  type Decoded,
} from './sliced-decoding.js';

const SLICE_MS = 5;

/** Between two looks at the clock. */
const STEPS = 256;

/** A node takes two levels of JSON for each level of the value, and a boxed bigint at the bottom takes four. */
const MAX_JSON_DEPTH = 2 * MAX_VALUE_DEPTH + 4;

/**
 * The processor time that reviving may take, which is several times what the slowest honest value needs. V8 hashes
 * numbers without a seed, so keys that were chosen to collide would otherwise take quadratic time.
 */
const BASE_MS = 1000;
const MS_PER_CHARACTER = 0.001;

/** Leaves the parsed text as it is. It notes the keys of each object that was cut, as listing them could take long. */
function rawAssembly(subject: string, keysByRecord: Map<object, string[]>): Assembly {
  return {
    subject,
    maxDepth: MAX_JSON_DEPTH,
    member: (parsed) => parsed,
    begin(container) {
      if (!Array.isArray(container)) keysByRecord.set(container, []);
    },
    define(record, key, value) {
      if (!Object.hasOwn(record, key)) keysByRecord.get(record)?.push(key);
      defineMember(record, key, value);
    },
  };
}

/** Says whether the value is whole. */
function reviveSlice(reviver: Reviver): boolean {
  const startedAt = performance.now();
  let isWhole: boolean;
  try {
    do isWhole = reviver.advance(STEPS);
    while (!isWhole && performance.now() - startedAt < SLICE_MS);
  } finally {
    // The pacer goes by the length of a text, and a short one can be slow.
    if (performance.now() - startedAt >= 1) spendIteration();
  }
  return isWhole;
}

function* reviveInSlices(reviver: Reviver, text: string, subject: string): Generator<void, void> {
  let leftMs = BASE_MS + MS_PER_CHARACTER * text.length;
  for (;;) {
    yield;
    const [startedAt, usage] = [performance.now(), process.cpuUsage()];
    if (reviveSlice(reviver)) return;
    leftMs -= Math.min(performance.now() - startedAt, millisecondsOf(process.cpuUsage(usage)));
    if (leftMs > 0) continue;
    const problem = `${subject} took too long to decode, which happens when the keys of a Map or Set collide`;
    throw new PeerwardError('ERR_LIMIT', `${problem}; use strings as keys, or fewer of them`);
  }
}

function* decodeInSlices(text: string, walk: Walk, use: (decoded: Decoded) => void): Slices {
  const { subject } = walk;
  let reviver: Reviver;
  if (needsSlices(text)) {
    const keysByRecord = new Map<object, string[]>();
    const parsed = yield* parseInSlices(text, rawAssembly(subject, keysByRecord));
    reviver = new Reviver(parsed, walk, (record) => keysByRecord.get(record) ?? Object.keys(record));
  } else {
    reviver = new Reviver(decodePlainValue(text, subject), walk);
  }
  if (!reviveSlice(reviver)) yield* reviveInSlices(reviver, text, subject);
  use({ value: reviver.value, objects: walk.objects });
}

/** As `decodeThen`. */
export function decodeStructuredThen(
  text: string,
  subject: string,
  use: (decoded: Decoded) => void,
  fromToken?: FromToken,
): Slices | undefined {
  if (!mayHoldBytes(text)) return decodeThen(text, subject, use);
  return decodeInSlices(text, { subject, base64: nodeBase64, objects: 0, fromToken }, use);
}
