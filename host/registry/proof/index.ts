/**
 * Proofs of contracts, as pure functions over their source text. docs/internals/proof-format.md has the theory.
 * `kernel/` is all that must be right for a proof to be trusted. It imports only itself and the parser.
 * @module
 */
export { checkCertificate } from './kernel/check.js';
export { KERNEL_ID } from './kernel/limits.js';
export { functionIn } from './kernel/parse.js';
export { prove, type ProofResult } from './search/prove.js';
