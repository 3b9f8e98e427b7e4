/**
 * Checks the shape of what a child sends. A peer that broke out of its context would control every byte.
 * @module
 */
import { isRecord } from '../../../shared/options.js';
import type { ChildMessage } from '../../../shared/process-channel.js';

type Check = (value: unknown) => boolean;
type Shape = Record<string, Check>;

const aText: Check = (value) => typeof value === 'string';
const aCount: Check = (value) => Number.isSafeInteger(value) && (value as number) >= 0;
const aTime: Check = (value) => Number.isFinite(value) && (value as number) >= 0;

function optional(check: Check): Check {
  return (value) => value === undefined || check(value);
}

/** No other field may be there: the host tells events apart by their fields. */
function aRecordOf(shape: Shape): Check {
  const fields = Object.entries(shape);
  return (value) =>
    isRecord(value) &&
    fields.every(([name, check]) => check(value[name])) &&
    Object.keys(value).every((name) => Object.hasOwn(shape, name));
}

const aFault = aRecordOf({ code: aText, message: aText, thrown: optional(aText) });
const closing = { run: aCount, cpuMs: aTime, memoryBytes: optional(aCount) };

const SHAPES: Record<ChildMessage['type'], Shape> = {
  ready: {},
  began: {},
  deferred: {},
  preparing: {},
  prepared: {},
  returned: { count: aCount },
  stopped: { ...closing, fault: aFault },
  woken: { run: aCount },
  log: { run: aCount, entry: aRecordOf({ level: aText, message: aText }) },
  grant: { run: aCount, grant: aCount, name: aText, input: aText },
  waiting: { ...closing, timerAt: optional(aTime), hasReturned: optional((value) => value === true) },
  loaded: { ...closing, operations: aText },
  answered: {
    ...closing,
    requestDigest: aText,
    outputDigest: aText,
    output: aText,
    dropped: optional(aRecordOf({ timers: aCount, grants: aCount })),
  },
  failed: { ...closing, fault: aFault },
};

const CHECKS = new Map<unknown, Check>(
  Object.entries(SHAPES).map(([type, shape]) => [type, aRecordOf({ type: aText, ...shape })]),
);

export function checkMessage(message: Record<string, unknown>): ChildMessage {
  if (!CHECKS.get(message.type)?.(message)) throw new TypeError('a message has the wrong shape');
  return message as ChildMessage;
}
