/**
 * Lists a script's tool calls for a model, within a size. However long the list, it accounts for every call.
 * @module
 */
import { boundReason, MAX_REASON_BYTES } from '../../shared/reason.js';
import { encodeValue } from '../../shared/values/encode.js';
import { nodeBase64 } from '../../shared/values/node-base64.js';
import type { GrantFailure } from '../../shared/worker-messages.js';
import type { Redactor } from '../support/redaction/redactor.js';
import type { ToolCall } from './types.js';

export type ToolCallRecord = Omit<ToolCall, 'count'>;

/** Most of one input, as JSON: enough to tell one call from another. */
const MAX_INPUT_BYTES = 512;

/** The same when the list is too long for that. */
const SHORT_INPUT_BYTES = 96;

const MAX_LIST_BYTES = 16 * 1024;

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value) ?? '');
}

/** One argument stands alone, and several as a list. It is taken before the tool runs, which may change its input. */
export function previewOf(inputs: unknown[], redactor: Redactor): unknown {
  const json = encodeValue(inputs.length > 1 ? inputs : inputs[0], 'the input', nodeBase64);
  if (json === '') return undefined;
  if (json.length > MAX_INPUT_BYTES) return redactor.redactAndCut(json, MAX_INPUT_BYTES).text;
  return redactor.redactEntries([['input', JSON.parse(json)]])[0]?.[1];
}

export function describeToolError(
  { message, status }: GrantFailure,
  redactor: Redactor,
): NonNullable<ToolCall['error']> {
  return {
    message: redactor.redactAndCut(message, MAX_REASON_BYTES).text,
    ...(status !== undefined && { status }),
  };
}

function entryOf({ tool, status, input, error }: ToolCallRecord): ToolCall {
  return { tool, status, ...(input !== undefined && { input }), ...(error && { error }) };
}

function shorten(call: ToolCall): ToolCall {
  if (jsonBytes(call.input) <= SHORT_INPUT_BYTES) return call;
  const text = typeof call.input === 'string' ? call.input : JSON.stringify(call.input);
  return { ...call, input: boundReason(text, SHORT_INPUT_BYTES) };
}

/** Keeps the calls that did not complete, and then the latest, since they show where the script had got to. */
function chooseKept(calls: ToolCall[]): Set<ToolCall> {
  const latestFirst = calls.toReversed();
  const rank = ({ status }: ToolCall): number =>
    ['unknown', 'pending', 'failed', 'refused', 'completed'].indexOf(status);
  const kept = new Set<ToolCall>();
  let bytes = 0;
  for (const call of latestFirst.sort((first, second) => rank(first) - rank(second))) {
    bytes += jsonBytes(call) + 1;
    if (bytes > MAX_LIST_BYTES) break;
    kept.add(call);
  }
  return kept;
}

/** The calls that are not kept become one entry for each tool and status, where the first of them stood. */
function fold(calls: ToolCall[]): ToolCall[] {
  const kept = chooseKept(calls);
  const totals = new Map<string, ToolCall & { count: number }>();
  return calls.flatMap((call) => {
    if (kept.has(call)) return call;
    const { tool, status } = call;
    const key = `${status} ${tool}`;
    const total = totals.get(key) ?? { tool, status, count: 0 };
    totals.set(key, total);
    return ++total.count === 1 ? total : [];
  });
}

export function listToolCalls(records: ToolCallRecord[]): ToolCall[] {
  const calls = records.map(entryOf);
  return jsonBytes(calls) <= MAX_LIST_BYTES ? calls : fold(calls.map(shorten));
}
