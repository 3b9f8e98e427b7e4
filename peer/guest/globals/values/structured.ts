/**
 * The codec for structured values. It is a lazy module, so that a peer with JSON values does not hold it.
 * @module
 */
import { PeerwardError } from '../../../../shared/errors.js';
import { decodeStructured } from '../../../../shared/values/structured/decode.js';
import { encodeStructured } from '../../../../shared/values/structured/encode.js';

const provided = { encodeStructured, decodeStructured, PeerwardError };

export type StructuredModule = typeof provided;

export const install = (): StructuredModule => provided;
