/**
 * The reference launch contract: one process for each request, started by a program in any language.
 * @module
 */
export { describe } from './description.js';
export { interruption, silenceOutput, withoutDetail } from './quiet-process.js';
export { READY, serveInherited, serveOnce, type OpenOffer } from './serve.js';
