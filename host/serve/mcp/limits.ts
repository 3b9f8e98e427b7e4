/**
 * The limits of the MCP server.
 * @module
 */
import { BYTES_PER_MB } from '../../../shared/limits.js';

/** Most unread input, in bytes, and so the longest message: each is held and parsed whole. */
export const MAX_MESSAGE_BYTES = 10 * BYTES_PER_MB;

/** Largest result or list of tools, as JSON. The official client hangs up on a message of 10 MiB. */
export const MAX_REPLY_BYTES = 8 * BYTES_PER_MB;

/** Most of each part of a failure, and of a call's logs, in UTF-8 bytes: a model pays for all that it reads. */
export const MAX_DETAIL_BYTES = 4096;
export const MAX_LOG_BYTES = 8192;

/** Deepest nesting of a listed schema, as JSON. Clients walk the list by recursion, and fail as a whole. */
export const MAX_SCHEMA_DEPTH = 100;

/** The specification's bound on a tool's name, and the lower one of several model providers. */
export const MAX_NAME_LENGTH = 128;
export const PORTABLE_NAME_LENGTH = 64;
