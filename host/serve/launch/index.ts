/**
 * The reference launch contract: one process for each request, started by a program in any language.
 * @module
 */
export { describe, type Offer } from './description.js';
export { interruption, silenceOutput, withoutDetail } from './quiet-process.js';
export { READY, serveInherited, serveOnce } from './serve.js';
