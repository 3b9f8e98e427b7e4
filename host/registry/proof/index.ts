/**
 * Proofs of contracts, as pure functions over their source text. docs/proofs.md has the theory.
 * @module
 */
export {
  checkCertificate,
  functionIn,
  KERNEL_ID,
  type CertificateCheck,
  type ContractTexts,
} from './kernel/index.js';
export { prove, type ProofResult } from './search/prove.js';
