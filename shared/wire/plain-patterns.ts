/**
 * Pieces of the patterns that recognise the commonest messages. Each captures its text. Lengths are checked
 * afterwards, because a counted repeat is several times slower than a plain one.
 * @module
 */
import { PROTOCOL_VERSION } from './messages.js';

export const OPENING = String.raw`^\{"protocol_version":"${PROTOCOL_VERSION.replace('.', '\\.')}"`;

export const DIGEST = '"(sha256:[0-9a-f]+)"';

/** Visible ASCII but for the quote and the backslash. */
export const PLAIN_NAME = String.raw`"([!#-\[\]-~]+)"`;
