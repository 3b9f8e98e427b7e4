/**
 * `openLedger`: a folder in which hosts keep their receipts.
 * @module
 */
import { mkdir, realpath } from 'node:fs/promises';
import { messageOf, PeerwardError } from '../../shared/errors.js';
import { aBoolean, checkOptions, type Rules } from '../../shared/options.js';
import type { RecordMode } from '../core/seams/journal.js';
import { checkRequired } from '../../shared/wire/arguments.js';
import { withJournal } from '../core/seams/journal.js';
import { aFolder, LOAD_RULES } from '../core/api/option-rules.js';
import { count } from '../support/count.js';
import { emitWarning } from '../support/process-warning.js';
import { showFile } from '../support/documents/problems.js';
import { lockFolder } from '../support/files/folder-lock.js';
import { aKeySource, readSigningKey, type KeySource } from './keys.js';
import { Appender, type TornTail } from './store/appender.js';
import { AttachmentStore } from './store/attachments.js';
import type { Checkpoint } from './store/format.js';
import { Layout } from './store/layout.js';
import { restrictPrivateFolders } from './store/private-folders.js';
import { Writer } from './store/writer.js';

/** The options of `openLedger`. */
export interface LedgerOptions {
  /** The Ed25519 private key that signs the ledger. `peerward keygen --signing` creates one. */
  key: KeySource;
  /** Which calls to record for replay. Recordings contain inputs, outputs and secrets. Default `'none'`. */
  record?: RecordMode | undefined;
  /** With `false`, calls do not wait for the disk, so a crash can lose the last receipts. Default true. */
  awaitFlush?: boolean | undefined;
}

/** A ledger that is open for writing. */
export interface Ledger extends AsyncDisposable {
  /** The interrupted write that was found when the ledger was opened, if any. */
  readonly tornTail: TornTail | undefined;
  /** Whether the ledger has been closed. */
  readonly isClosed: boolean;
  /** Flushes the ledger and returns its signed state. Store that elsewhere to detect a rollback later. */
  checkpoint(): Promise<Checkpoint>;
  /** Flushes the ledger and releases its lock. Closing the last host that uses it does the same. */
  close(): Promise<void>;
}

const LEDGER_RULES: Rules<LedgerOptions> = {
  key: aKeySource,
  record: LOAD_RULES.record,
  awaitFlush: aBoolean,
};

export function layoutOf(folder: string | URL, subject: string): Layout {
  checkRequired(folder, aFolder, "the ledger's folder", subject);
  return new Layout(folder);
}

async function lock({ folder }: Layout): Promise<() => Promise<void>> {
  await mkdir(folder, { recursive: true });
  const outcome = await lockFolder(await realpath(folder));
  if ('release' in outcome) return () => outcome.release();
  const advice = 'a ledger has one writer, so close that one or use another folder';
  throw new PeerwardError(
    'ERR_BUSY',
    `${outcome.holder} is writing the ledger ${showFile(folder)}; ${advice}`,
  );
}

async function recoverCalls(appender: Appender): Promise<void> {
  const calls = await appender.recover().catch(async (error: unknown) => {
    await appender.close();
    throw error;
  });
  if (calls === 0) return;
  const fate = 'each now has a failed receipt whose outcome is unknown; see "peerward receipts list"';
  emitWarning(`the ledger's last writer left ${count(calls, 'call')} unfinished; ${fate}`);
}

/**
 * Opens the ledger in `folder`, or creates one. A host that uses it stores a signed receipt for every call.
 *
 * ```js
 * const host = createHost({ ledger: await openLedger('ledger', { key: 'ledger.key' }) });
 * ```
 */
export async function openLedger(folder: string | URL, options: LedgerOptions): Promise<Ledger> {
  const layout = layoutOf(folder, 'openLedger');
  checkOptions(options ?? {}, LEDGER_RULES, 'openLedger');
  checkRequired(options?.key, aKeySource, 'key', 'openLedger');
  const { record = 'none', awaitFlush = true } = options;
  const key = await readSigningKey(options.key);
  let release: (() => Promise<void>) | undefined;
  try {
    release = await lock(layout);
    await restrictPrivateFolders(layout);
    const { appender, tornTail } = await Appender.open(layout, key);
    if (tornTail) {
      const fate = `${tornTail.bytes} bytes after its last checkpoint are set aside in ${showFile(tornTail.file)}`;
      emitWarning(`the ledger had a torn tail (an interrupted write): ${fate}`);
    }
    await recoverCalls(appender);
    const writer = new Writer(appender, new AttachmentStore(layout), { record, awaitFlush, release });
    const ledger: Ledger = {
      tornTail,
      get isClosed() {
        return writer.isClosed;
      },
      checkpoint: () => writer.flush().then(() => appender.checkpoint),
      close: () => writer.close(),
      [Symbol.asyncDispose]: () => writer.close(),
    };
    return withJournal(ledger, writer);
  } catch (cause) {
    await release?.();
    if (cause instanceof PeerwardError) throw cause;
    throw new PeerwardError('ERR_OPTIONS', `cannot open the ledger: ${messageOf(cause)}`, { cause });
  }
}
