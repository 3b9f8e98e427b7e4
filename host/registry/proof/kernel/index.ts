/**
 * The kernel: all that must be right for a proof to be trusted. It imports only itself and the parser.
 * @module
 */
export { checkCertificate, type CertificateCheck } from './check.js';
export { KERNEL_ID } from './limits.js';
export type { ContractTexts } from './obligations.js';
export { functionIn } from './parse.js';
