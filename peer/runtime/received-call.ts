import { digestOf } from '../../shared/digest.js';
import type { ResponseTarget } from '../../shared/observation.js';
import type { ProfileName } from '../../shared/receipt.js';
import type { CallCommand } from '../../shared/worker-messages.js';

const INPUT_KEY = ',"input":';
const LEASE_KEY = ',"lease_b64":';

export interface ReceivedCall {
  operation: string;
  input: string;
  profile: ProfileName;
  target: ResponseTarget;
}

/**
 * Reads the string after `key`, which runs to `nextMark`. In canonical text no string can hold such a mark,
 * since its quotes would be escaped.
 */
function stringField(request: string, key: string, nextMark: string): string {
  const start = request.indexOf(key) + key.length;
  return JSON.parse(request.slice(start, request.indexOf(nextMark, start))) as string;
}

function inputOf(request: string): string {
  const start = request.indexOf(INPUT_KEY) + INPUT_KEY.length;
  // A lease holds no quote, so its key ends just before the last quote but one.
  const lastString = request.lastIndexOf('"', request.length - 3);
  const hasLease = request.endsWith(LEASE_KEY, lastString);
  return JSON.parse(request.slice(start, hasLease ? lastString - LEASE_KEY.length : -1)) as string;
}

/** A worker trusts its host, so it picks what it needs out of the request without the wire's checks. */
export function readCall({ request, profile }: CallCommand): ReceivedCall {
  const target = {
    requestDigest: digestOf(request),
    invocationId: stringField(request, ',"invocation_id":', ',"engine":'),
    inputRef: stringField(request, ',"input_ref":', ',"input_digest":'),
  };
  const operation = stringField(request, '{"capability_id":', ',"capability_version":');
  return { operation, input: inputOf(request), profile, target };
}
