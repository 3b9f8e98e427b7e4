/**
 * The two ways in which the host writes the application's values and reads a peer's: as JSON, and as structured values.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { encodeValue } from '../../../shared/values/encode.js';
import { nodeBase64 } from '../../../shared/values/node-base64.js';
import { encodeStructured } from '../../../shared/values/structured/encode.js';
import type { TokenFor } from '../../../shared/values/tokens.js';
import type { Redactor } from '../../support/redaction/redactor.js';
import { decodeThen } from './sliced-decoding.js';
import { decodeStructuredThen } from './structured-decoding.js';

export interface Codec {
  /** `redactor` keeps configured secrets out of the errors in the value, as it does for one that a grant throws. */
  encode(value: unknown, subject: string, redactor: Redactor, tokenFor?: TokenFor): string;
  decodeThen: typeof decodeThen;
}

/** If a value's own `toJSON` or getter throws, that is `ERR_VALUE` too. */
function asValueError(cause: unknown, problem: string): PeerwardError {
  if (cause instanceof PeerwardError) return cause;
  return new PeerwardError('ERR_VALUE', `${problem}; see the cause`, { cause });
}

export const JSON_CODEC: Codec = {
  encode(value, subject, _redactor, tokenFor) {
    try {
      return encodeValue(value, subject, nodeBase64, tokenFor);
    } catch (cause) {
      throw asValueError(cause, `${subject} could not be turned into JSON`);
    }
  },
  decodeThen,
};

export const STRUCTURED_CODEC: Codec = {
  encode(value, subject, redactor, tokenFor) {
    try {
      const redactError = (text: string): string => redactor.removeConfigured(text);
      return encodeStructured(value, subject, nodeBase64, { tokenFor, redactError });
    } catch (cause) {
      throw asValueError(cause, `${subject} could not be copied`);
    }
  },
  decodeThen: decodeStructuredThen,
};
