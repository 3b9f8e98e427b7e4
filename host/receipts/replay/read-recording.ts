/**
 * Reads a recording. One that came with a bug report is a stranger's, so each field is checked.
 * @module
 */
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { digestOf, isDigest } from '../../../shared/digest.js';
import { messageOf, PeerwardError, type ErrorCode } from '../../../shared/errors.js';
import type { Rule } from '../../../shared/options.js';
import { ISOLATIONS, LOG_LEVELS, type ProfileName, type Receipt } from '../../../shared/receipt.js';
import { MAX_RECORDED_LENGTH } from '../../core/seams/journal.js';
import { readUseName } from '../../../shared/use-names.js';
import { isId } from '../../../shared/wire/fields.js';
import { profiles } from '../../../shared/wire/profiles.js';
import { STREAMED_PARTS } from '../../../shared/worker-messages.js';
import { aLocale, aTimeZone } from '../../core/api/locale-options.js';
import { LIMIT_RULES } from '../../core/api/option-rules.js';
import { showFile } from '../../support/documents/problems.js';
import { findReceipt, readerOf, readStoredBundle } from '../query.js';
import { readIfPresent } from '../store/attachments.js';
import { packer } from '../store/format.js';
import type { Layout } from '../store/layout.js';
import { RECORDING_MARK, RECORDING_VERSION, withBundle, type Recording } from './recording.js';

/** Three bytes for each character, and room for the output and the bundle. */
const MAX_FILE_BYTES = 4 * MAX_RECORDED_LENGTH;

const FIRST_LINE = new RegExp(`^${RECORDING_MARK} (\\d{1,6})\\n`);
const FIRST_LINE_BYTES = 32;

export interface RecordedCall {
  recording: Recording;
  bundle: string;
}

function inJson<Value>(schema: z.ZodType<Value>): z.ZodType<Value> {
  return z.preprocess(
    (text) => (typeof text === 'string' ? (JSON.parse(text) as unknown) : undefined),
    schema,
  );
}

function aLimit(rule: Rule): z.ZodType<number> {
  return z.custom<number>((value) => rule.accepts(value));
}

const name = z.custom<string>(isId);
const now = z.int().nonnegative();
const seed = z.base64().length(44);
const code = z.custom<ErrorCode>((value) => typeof value === 'string' && /^ERR_[A-Z_]{1,32}$/.test(value));
const failure = z.object({
  name: z.string(),
  message: z.string(),
  code: z.union([z.string(), z.number(), z.null()]).optional(),
  status: z.union([z.string(), z.number(), z.null()]).optional(),
  invocation: z.int().optional(),
});

/** Version 1 has no `clockStep`, `deadline` or `timeOrigin`. A call without them runs as calls did in that version. */
const arrivalTime = { now, clockStep: now.optional(), deadline: now.optional() };

const delivery = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('answer'), ...arrivalTime, grant: z.int(), value: z.string() }),
  z.object({
    kind: z.literal('failure'),
    ...arrivalTime,
    grant: z.int(),
    failure: inJson(failure as z.ZodType<{ name: string; message: string }>),
  }),
  z.object({ kind: z.literal('timer'), ...arrivalTime }),
]);

const provedOperation = z.object({
  name,
  texts: z.object({
    requires: z.string().exactOptional(),
    run: z.string(),
    ensures: z.string().exactOptional(),
  }),
  fields: z.array(z.string()),
});

const useName = z.string().refine((text) => isId(readUseName(text).name));
const requests = z.array(z.object({ name: useName, input: z.string() }));

const sizeLimits = z.object({
  memoryMb: aLimit(LIMIT_RULES.memoryMb),
  grantCalls: aLimit(LIMIT_RULES.grantCalls),
  logBytes: aLimit(LIMIT_RULES.logBytes),
  valueMb: aLimit(LIMIT_RULES.valueMb).optional(),
});

const RECORDING: z.ZodType<Recording> = z.object({
  id: z.uuid(),
  engine: name,
  isolation: z.enum(ISOLATIONS),
  sharesState: z.boolean().optional(),
  locale: z.custom<string>((value) => aLocale.accepts(value)).optional(),
  timeZone: z.custom<string>((value) => aTimeZone.accepts(value)).optional(),
  structured: z.object({ jsonGrants: z.array(name) }).optional(),
  speaksJson: z.literal(true).optional(),
  isDurable: z.literal(true).optional(),
  peer: z.custom<string>(isDigest),
  name,
  operation: name,
  profile: z.enum(Object.keys(profiles) as ProfileName[]),
  grants: z.array(name),
  methods: z.array(name).optional(),
  fetchGrant: name.optional(),
  proved: inJson(z.array(provedOperation)).optional(),
  limits: sizeLimits.extend({ timeoutMs: aLimit(LIMIT_RULES.timeoutMs), cpuMs: aLimit(LIMIT_RULES.cpuMs) }),
  callLimits: sizeLimits.optional(),
  streams: z.enum(STREAMED_PARTS).optional(),
  topLevel: z.object({ seed, now, deliveries: z.array(delivery), requests: requests.optional() }),
  seed,
  now,
  timeOrigin: z.int().optional(),
  deadline: now.optional(),
  input: z.string(),
  turns: z.array(z.array(delivery)),
  timers: z.array(z.number()),
  grantCalls: requests,
  logs: inJson(z.array(z.object({ level: z.enum(LOG_LEVELS), message: z.string() }))),
  output: z.string().optional(),
  errorCode: code.optional(),
  fault: inJson(z.object({ code, message: z.string(), thrown: z.string().optional() })).optional(),
});

function parse(bytes: Buffer, subject: string): { recording: Recording; bundle: unknown } {
  const [line, version] = FIRST_LINE.exec(bytes.toString('latin1', 0, FIRST_LINE_BYTES)) ?? [];
  if (line === undefined) {
    const advice = 'make one with "peerward receipts export <id> --recording -o <file>"';
    throw new PeerwardError(
      'ERR_OPTIONS',
      `${subject} is not a recording, or its line ends were converted; ${advice}`,
    );
  }
  if (Number(version) > RECORDING_VERSION) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      `${subject} has version ${version} of the format; upgrade peerward`,
    );
  }
  try {
    const [fields, bundle] = packer.unpackMultiple(bytes.subarray(line.length)) as unknown[];
    return { recording: RECORDING.parse(fields), bundle };
  } catch {
    // The decoder's message would quote a payload.
    throw new PeerwardError('ERR_OPTIONS', `${subject} is damaged or cut short; export it again`);
  }
}

/** The bytes that a receipt binds, or nothing if they were pruned or never made. */
async function storedRecording(layout: Layout, receipt: Receipt): Promise<Buffer | undefined> {
  const bytes = receipt.recordingDigest ? await readIfPresent(layout.recording(receipt)) : undefined;
  if (!bytes || digestOf(bytes) === receipt.recordingDigest) return bytes;
  throw new PeerwardError('ERR_PROTOCOL', `the recording of ${receipt.id} was changed`);
}

export function noRecording({ id, recordingDigest, requestDigest }: Receipt): PeerwardError {
  const unrecorded = requestDigest
    ? 'was not recorded; set record to "all" or "failures"'
    : 'never ran, so it has no recording';
  return new PeerwardError(
    'ERR_OPTIONS',
    `the call ${id} ${recordingDigest ? 'had its recording pruned' : unrecorded}`,
  );
}

export async function readRecordedCall(layout: Layout, receipt: Receipt): Promise<RecordedCall | undefined> {
  const bytes = await storedRecording(layout, receipt);
  if (!bytes) return undefined;
  const { recording } = parse(bytes, `the recording of ${receipt.id}`);
  return { recording, bundle: await readStoredBundle(layout, receipt.peer) };
}

/** The one file that `readExportedCall` reads. */
export async function exportedRecording(folder: string, id: string): Promise<Buffer> {
  const reader = readerOf(folder);
  const { receipt } = await findReceipt(reader, id);
  const bytes = await storedRecording(reader.layout, receipt);
  if (!bytes) throw noRecording(receipt);
  return withBundle(bytes, await readStoredBundle(reader.layout, receipt.peer));
}

export async function readExportedCall(file: string): Promise<RecordedCall> {
  const subject = showFile(file);
  const bytes = await buffer(createReadStream(file, { end: MAX_FILE_BYTES })).catch((cause: unknown) => {
    const advice = "if this is a receipt's id, pass its ledger too";
    throw new PeerwardError('ERR_OPTIONS', `cannot read the recording (${messageOf(cause)}); ${advice}`, {
      cause,
    });
  });
  const { recording, bundle } = parse(bytes, subject);
  if (typeof bundle === 'string' && digestOf(bundle) === recording.peer) return { recording, bundle };
  throw new PeerwardError('ERR_OPTIONS', `${subject} lacks the bundle that ran; export it again`);
}
