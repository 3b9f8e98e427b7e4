/**
 * What a ledger costs a call, and what a large one costs to verify and to open.
 * @module
 */
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Receipt } from 'peerward';
import { openLedger, type LedgerOptions } from 'peerward/receipts';
import { Appender } from '../../host/receipts/store/appender.js';
import { packReceipt } from '../../host/receipts/store/format.js';
import { Layout } from '../../host/receipts/store/layout.js';
import { moduleUrl } from '../built.js';
import type { Contender } from '../contenders/contender.js';
import { calls, newHost, peerCall } from '../contenders/peerward.js';
import { order } from '../inputs.js';
import { inScratchFolder, runNode } from '../measure/child.js';
import { interleave, LONG_ROUNDS, type Side } from '../measure/rounds.js';
import { race } from '../measure/speed.js';
import { echoing } from '../measure/traffic.js';
import { CALLS, ratio, type Figures, type Row } from './row.js';

const RECEIPTS = 'receipts/s';
const PEAK_MB = 'peak MB';
const OPEN_MS = 'ms to open';

/** About what 64 calls in flight put in one flush. */
const GROUP = 32;

const LARGE = '1,000,000 receipts';

const { privateKey: key } = generateKeyPairSync('ed25519');

function withLedger(name: string, options: Omit<LedgerOptions, 'key'>): Contender {
  return {
    name,
    async open(job) {
      const folder = await mkdtemp(join(tmpdir(), 'peerward-bench-'));
      const host = newHost(await openLedger(folder, { key, ...options }));
      const peer = await host.load(moduleUrl(job));
      return {
        prepare: calls(peer),
        close: () => host.close().finally(() => rm(folder, { recursive: true })),
      };
    },
  };
}

const flushed = withLedger('flushed ledger', {});

const callsRow: Row = {
  name: 'ledger-calls',
  title: 'Echo of 256 B with a ledger, 64 in flight',
  note: "The ledger is in the system's temporary folder, so these figures are that disk's.",
  targets: [ratio(CALLS, flushed, 'at least', 0.7, peerCall)],
  measure() {
    const others = [
      withLedger('awaitFlush: false', { awaitFlush: false }),
      withLedger('record: all', { record: 'all' }),
    ];
    const cases = echoing((variant) => order(variant, 256));
    return race([flushed, peerCall, ...others], { job: 'echo', cases, inFlight: 64, latency: true });
  },
};

async function oneReceipt(folder: string): Promise<Receipt> {
  await using host = newHost(await openLedger(folder, { key }));
  const peer = await host.load(moduleUrl('echo'));
  return (await peer.call('work', order(0, 256), { tags: { order: '1234' } })).receipt;
}

async function fill(folder: string, count: number): Promise<void> {
  const receipt = await oneReceipt(folder);
  const { appender } = await Appender.open(new Layout(folder), key);
  for (let left = count - 1; left > 0; left -= GROUP) {
    const length = Math.min(left, GROUP);
    await appender.append(Array.from({ length }, () => packReceipt({ ...receipt, id: randomUUID() })));
  }
  await appender.close();
}

function sizeSide(name: string, count: number, scratch: string): Side {
  const [folder, keyFile] = [join(scratch, String(count)), join(scratch, 'key')];
  return {
    name,
    async start() {
      await writeFile(keyFile, key.export({ type: 'pkcs8', format: 'pem' }));
      await fill(folder, count);
      return {
        async round(): Promise<Figures> {
          const { report } = await runNode<Record<string, number>>('ledger-reading', [
            folder,
            keyFile,
            String(count),
          ]);
          return {
            [RECEIPTS]: count / report.verifySeconds!,
            [PEAK_MB]: report.peakBytes! / 1e6,
            [OPEN_MS]: report.openMs!,
          };
        },
        close: () => undefined,
      };
    },
  };
}

const sizeRow: Row = {
  name: 'ledger-size',
  title: 'Verifying and opening a large ledger',
  note: `Each round is a new process. The receipts are copies of a real one with new ids, signed ${GROUP} at a time.`,
  targets: [
    { metric: RECEIPTS, of: LARGE, is: 'at least', bound: 100_000 },
    { metric: PEAK_MB, of: LARGE, is: 'under', bound: 150 },
  ],
  measure: () =>
    inScratchFolder((scratch) =>
      interleave(
        [sizeSide(LARGE, 1_000_000, scratch), sizeSide('100,000 receipts', 100_000, scratch)],
        LONG_ROUNDS,
      ),
    ),
};

export const ledgerRows = [callsRow, sizeRow];
