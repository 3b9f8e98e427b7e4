/**
 * `peerward/receipts`: a signed ledger of receipts, and the replay of recorded calls.
 * @module
 */
export type { KeySource } from './keys.js';
export { openLedger, type Ledger, type LedgerOptions } from './ledger.js';
export { pruneRecordings } from './prune.js';
export { readReceipts, type ReceiptFilter } from './query.js';
export type { Difference } from './replay/compare.js';
export { replay, replayAll, type ReplayAllOptions, type ReplayOptions } from './replay/replay.js';
export type { ReplayResult } from './replay/replayer.js';
export type { TornTail } from './store/appender.js';
export type { Checkpoint } from './store/format.js';
export { verifyLedger, type Verification, type VerifyOptions } from './verify.js';
