/**
 * Formats a call's result or failure for a model. A reply leaves the machine, so it contains nothing that the peer
 * could not see itself: no stack, and no error from the application.
 * @module
 */
import type { CallToolResult, TextContent } from '@modelcontextprotocol/server';
import { PeerwardError } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import { boundReason } from '../../../shared/reason.js';
import type { LogEntry, Receipt } from '../../../shared/receipt.js';
import { locationOf } from '../../support/source-location.js';
import { encodeValue } from '../../../shared/values/encode.js';
import { nodeBase64 } from '../../../shared/values/node-base64.js';
import { publicCauseOf, wholeMessageOf } from '../../agent/result.js';
import { describeDropped } from '../../core/api/describe-dropped.js';
import type { CallResult } from '../../core/api/types.js';
import { MAX_REPLY_BYTES } from './tool.js';

/** Most of each part of a failure, and of a call's logs, in UTF-8 bytes: a model pays for all that it reads. */
const MAX_DETAIL_BYTES = 4096;
const MAX_LOG_BYTES = 8192;

export const NOTHING = 'The call succeeded, and returned nothing.';

export function textBlock(text: string): TextContent {
  return { type: 'text', text };
}

export function metaOf(receipt: Receipt | undefined): CallToolResult['_meta'] {
  return receipt && { 'peerward/receiptId': receipt.id };
}

export function describeLog({ level, message }: LogEntry): string {
  return `[${level}] ${message}`;
}

export function describeLogs(logs: LogEntry[] = []): string[] {
  if (logs.length === 0) return [];
  return [`Logs:\n${logs.map(describeLog).join('\n')}`];
}

function describeLine(error: PeerwardError): string[] {
  const location = locationOf(error);
  if (!location) return [];
  const { file, line, column, text } = location;
  const place = `at ${boundReason(file)}:${line}:${column}`;
  return text === undefined ? [place] : [place, `  ${line} | ${boundReason(text.trim())}`];
}

function describePublicCause(error: PeerwardError): string[] {
  const cause = publicCauseOf(error);
  if (!cause) return [];
  const parts = error.message.includes(cause.message) ? [] : [`In full: ${cause.message}`];
  if (Object.keys(cause).length > 0) parts.push(`Data: ${JSON.stringify({ ...cause })}`);
  return parts.map((part) => boundReason(part, MAX_DETAIL_BYTES));
}

/** Replaces the advice to add a grant, which a model cannot follow. */
function messageForModel({ message }: PeerwardError): string {
  return message.replace(
    /(was not granted, so) add it to grants$/,
    "$1 use only what the tool's description lists",
  );
}

export function failureReply(error: PeerwardError): CallToolResult {
  const lines = [
    `${error.code}: ${error.code === 'ERR_CRASHED' ? wholeMessageOf(error) : messageForModel(error)}`,
    ...describeLine(error),
    ...describePublicCause(error),
    ...describeLogs(error.logs).map((text) => boundReason(text, MAX_LOG_BYTES)),
  ];
  return { isError: true, content: [textBlock(lines.join('\n'))], _meta: metaOf(error.receipt) };
}

function checkSize(text: string, receipt: Receipt): void {
  // It is sent twice: as structured content, and inside a string.
  if (Buffer.byteLength(text) + Buffer.byteLength(JSON.stringify(text)) <= MAX_REPLY_BYTES) return;
  const problem = `its result needs a reply of more than ${MAX_REPLY_BYTES / BYTES_PER_MB} MiB`;
  const error = new PeerwardError(
    'ERR_LIMIT',
    `the call ran to its end, but ${problem}; ask for less at once`,
  );
  throw Object.assign(error, { receipt });
}

export function resultReply({ value, receipt }: CallResult<unknown>): CallToolResult {
  const text = encodeValue(value, 'result', nodeBase64);
  checkSize(text, receipt);
  const texts = [text || NOTHING];
  if (receipt.dropped) texts.push(`Warning: ${describeDropped(receipt.dropped)}.`);
  const reply = { content: texts.map(textBlock), _meta: metaOf(receipt) };
  return text === '' ? reply : { ...reply, structuredContent: JSON.parse(text) as unknown };
}
