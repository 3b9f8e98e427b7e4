/**
 * `replay` and `replayAll`: find the recordings, and the code to run on them.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { anything, aString, checkOptions, isRecord, type Rules } from '../../../shared/options.js';
import { checkRequired } from '../../../shared/wire/arguments.js';
import { aFolder, LOAD_RULES } from '../../core/api/option-rules.js';
import type { LoadOptions, LoadSource } from '../../core/api/types.js';
import { buildScript, resolveSource } from '../../sources.js';
import { layoutOf } from '../ledger.js';
import { FILTER_RULES, findReceipt, readReceipts, type ReceiptFilter } from '../query.js';
import { Reader } from '../store/reader.js';
import { noRecording, readExportedCall, readRecordedCall, type RecordedCall } from './read-recording.js';
import { Replayer, type ReplayResult } from './replayer.js';

interface NewCode extends Pick<LoadOptions, 'root' | 'modules' | 'provide'> {
  /** Code to run instead of the recorded code: a source as for `host.load`, or `{ script }` as for `host.run`. */
  with?: LoadSource | { script: string } | undefined;
}

/** The options of `replay`. */
export interface ReplayOptions extends NewCode {
  /** The ledger's folder. Without it, the first argument is the path of an exported recording. */
  ledger?: string | URL | undefined;
}

/** The options of `replayAll`, including filters for the calls to replay. */
export interface ReplayAllOptions extends NewCode, ReceiptFilter {
  /** The ledger's folder. */
  ledger: string | URL;
}

const REPLAY_RULES: Rules<ReplayOptions> = {
  ledger: aFolder,
  with: anything,
  root: LOAD_RULES.root,
  modules: LOAD_RULES.modules,
  provide: LOAD_RULES.provide,
};

async function replayerFor({ with: from, root, modules, provide }: NewCode): Promise<Replayer> {
  if (from === undefined) return new Replayer();
  if (isRecord(from) && 'script' in from) {
    checkRequired(from.script, aString, 'with.script', 'replay');
    return new Replayer({ ...(await buildScript(from.script, { modules, provide })), isScript: true });
  }
  // Whether it has fetch is each recording's to say.
  return new Replayer({
    ...(await resolveSource(from, { root, modules, provide }, { fetch: 'fetch' })),
    isScript: false,
  });
}

async function findCall(id: string, ledger: string | URL): Promise<RecordedCall> {
  const layout = layoutOf(ledger, 'replay');
  const { receipt } = await findReceipt(new Reader(layout), id);
  const call = await readRecordedCall(layout, receipt);
  if (!call) throw noRecording(receipt);
  return call;
}

/**
 * Runs a recorded call again, without grants or a network, and compares the outcome. `id` is a receipt's id or a
 * unique prefix of it.
 *
 * ```js
 * const { verdict, differences } = await replay(receipt.id, { ledger: 'ledger', with: './pricing.ts' });
 * ```
 */
export async function replay(id: string, options: ReplayOptions = {}): Promise<ReplayResult> {
  checkRequired(id, aString, 'the id', 'replay');
  checkOptions(options, REPLAY_RULES, 'replay');
  const call = await (options.ledger === undefined ? readExportedCall(id) : findCall(id, options.ledger));
  await using replayer = await replayerFor(options);
  return await replayer.replay(call);
}

/** New code stands for one peer, so with no filter for that, the recordings must all be of one. */
async function checkOnePeer(ledger: string | URL, filter: ReceiptFilter): Promise<void> {
  let only: string | undefined;
  for await (const { name, recordingDigest } of readReceipts(ledger, filter)) {
    if (recordingDigest === undefined || name === (only ??= name)) continue;
    const problem = `the recordings are of several peers, such as ${only} and ${name}`;
    throw new PeerwardError('ERR_OPTIONS', `${problem}; name the peer that the new code replaces`);
  }
}

/** Replays every recorded call that matches the filters, oldest first. */
export async function* replayAll(options: ReplayAllOptions): AsyncGenerator<ReplayResult> {
  checkOptions(options, { ...REPLAY_RULES, ...FILTER_RULES }, 'replayAll');
  const { ledger, with: from, root, modules, provide, ...filter } = options;
  const layout = layoutOf(ledger, 'replayAll');
  if (from !== undefined && filter.peer === undefined) await checkOnePeer(ledger, filter);
  await using replayer = await replayerFor({ with: from, root, modules, provide });
  for await (const receipt of readReceipts(ledger, filter)) {
    const call = await readRecordedCall(layout, receipt);
    if (call) yield await replayer.replay(call);
  }
}
