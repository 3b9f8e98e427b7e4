import { PeerwardError } from '../../../shared/errors.js';
import { encodeValue } from '../../../shared/values/encode.js';
import { nodeBase64 } from '../../../shared/values/node-base64.js';

/**
 * Encodes a value of the application's. If its own `toJSON` or getter throws, that is `ERR_VALUE` too.
 * `subject` starts the path in a refusal.
 */
export function encodeHostValue(value: unknown, subject: string): string {
  try {
    return encodeValue(value, subject, nodeBase64);
  } catch (cause) {
    if (cause instanceof PeerwardError) throw cause;
    throw new PeerwardError('ERR_VALUE', `${subject} could not be turned into JSON; see the cause`, {
      cause,
    });
  }
}
