/**
 * Finds receipts in a ledger, and the bundles that they name.
 * @module
 */
import type { KeyObject } from 'node:crypto';
import { digestOf } from '../../shared/digest.js';
import { PeerwardError } from '../../shared/errors.js';
import { aString, checkOptions, oneOf, quote, type Rule, type Rules } from '../../shared/options.js';
import type { Receipt } from '../../shared/receipt.js';
import { CALL_RULES } from '../core/api/option-rules.js';
import { layoutOf } from './ledger.js';
import { readIfPresent } from './store/attachments.js';
import { Layout } from './store/layout.js';
import { Reader, receiptsIn } from './store/reader.js';

/** Selects receipts. A receipt must match every field that you set. */
export interface ReceiptFilter {
  /** A peer's name, or at least the first 8 digits of its digest. */
  peer?: string | undefined;
  /** The name of the function that was called. */
  operation?: string | undefined;
  /** Whether the call succeeded or failed. */
  status?: Receipt['status'] | undefined;
  /** Calls that were made at this time or later. */
  since?: Date | undefined;
  /** Calls that were made before this time. */
  until?: Date | undefined;
  /** Tags that the call must have, with these values. */
  tags?: Readonly<Record<string, string>> | undefined;
}

export interface FoundReceipt {
  receipt: Receipt;
  /** Its place in the ledger, from 1. */
  number: number;
  /** The ledger's id. */
  ledger: string;
}

export const aDate: Rule = {
  accepts: (value) => value instanceof Date && !Number.isNaN(value.getTime()),
  expected: 'a valid Date',
};

export const FILTER_RULES: Rules<ReceiptFilter> = {
  peer: aString,
  operation: aString,
  status: oneOf(['succeeded', 'failed']),
  since: aDate,
  until: aDate,
  tags: CALL_RULES.tags,
};

/** At least eight digits, since a shorter text could be a peer's name. */
const DIGEST_START = /^(?:sha256:)?([\da-f]{8,64})$/i;

function isOfPeer({ name, peer }: Receipt, wanted: string): boolean {
  const [, digits] = DIGEST_START.exec(wanted) ?? [];
  return name === wanted || (digits !== undefined && peer.startsWith(`sha256:${digits.toLowerCase()}`));
}

function matches(
  receipt: Receipt,
  { peer, operation, status, since, until, tags = {} }: ReceiptFilter,
): boolean {
  return (
    (peer === undefined || isOfPeer(receipt, peer)) &&
    (operation === undefined || receipt.operation === operation) &&
    (status === undefined || receipt.status === status) &&
    (since === undefined || Date.parse(receipt.startedAt) >= since.getTime()) &&
    (until === undefined || Date.parse(receipt.startedAt) < until.getTime()) &&
    Object.entries(tags).every(([name, value]) => receipt.tags[name] === value)
  );
}

/**
 * Yields a ledger's receipts in the order in which their calls ended. Throws `ERR_PROTOCOL` at a damaged record.
 *
 * ```js
 * for await (const receipt of readReceipts('ledger', { status: 'failed' })) console.log(receipt.id);
 * ```
 */
export async function* readReceipts(
  folder: string | URL,
  filter: ReceiptFilter = {},
): AsyncGenerator<Receipt> {
  checkOptions(filter, FILTER_RULES, 'readReceipts');
  for await (const segment of new Reader(layoutOf(folder, 'readReceipts')).segments()) {
    for (const [receipt] of receiptsIn(segment)) if (matches(receipt, filter)) yield receipt;
  }
}

export function readerOf(folder: string | URL, key?: KeyObject): Reader {
  return new Reader(new Layout(folder), key);
}

/** Finds a receipt by its id, or by a prefix that no other id has. */
export async function findReceipt(reader: Reader, id: string): Promise<FoundReceipt> {
  const start = id.trim().toLowerCase();
  const files = start === '' ? [] : await reader.files();
  let found: FoundReceipt | undefined;
  for (const file of files) {
    const bytes = await reader.bytesOf(file);
    if (!bytes.includes(start)) continue;
    const segment = reader.check(file, bytes, file === files.at(-1));
    for (const [receipt, number] of receiptsIn(segment)) {
      if (!receipt.id.startsWith(start)) continue;
      if (found) {
        const ids = `${found.receipt.id} and ${receipt.id}`;
        throw new PeerwardError(
          'ERR_OPTIONS',
          `${quote(id)} matches several ids, such as ${ids}; use a longer prefix`,
        );
      }
      found = { receipt, number, ledger: segment.checkpoint.ledger };
    }
  }
  if (found) return found;
  // The receipt may be among those that the ledger has lost, and then this throws.
  if (files.length > 0) await reader.last();
  throw new PeerwardError(
    'ERR_OPTIONS',
    `the ledger has no receipt ${quote(id)}; see "peerward receipts list"`,
  );
}

export async function readStoredBundle(layout: Layout, digest: string): Promise<string> {
  const bytes = await readIfPresent(layout.bundle(digest));
  if (bytes && digestOf(bytes) === digest) return bytes.toString();
  throw new PeerwardError(
    'ERR_PROTOCOL',
    `the ledger's bundle ${digest} was ${bytes ? 'changed' : 'removed'}`,
  );
}
