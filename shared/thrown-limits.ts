/**
 * How much of one thrown error is kept. The sandbox cuts to these limits, and the host does so again, because a
 * peer can tamper with the code in its sandbox.
 * @module
 */

/** Of a message, and again of a stack, in UTF-8 bytes. */
export const MAX_TEXT_BYTES = 16 * 1024;

/** Of the error's own fields, as the characters of their names and their JSON. */
export const MAX_DATA_LENGTH = 64 * 1024;
export const MAX_DATA_FIELDS = 1000;

/** Longest description of a throw that is passed on; the harness writes far less unless it was tampered with. */
export const MAX_THROWN_LENGTH = 2 * 1024 * 1024;
