/**
 * What a ledger shows, as counts for each operation. Receipts can confirm an edge from the config, but never add one.
 * @module
 */
import type { KeyObject } from 'node:crypto';
import type { Receipt } from '../../../shared/receipt.js';
import { readPublicKey, type KeySource } from '../../receipts/keys.js';
import { readerOf } from '../../receipts/query.js';
import { receiptIn } from '../../receipts/store/reader.js';
import { verifyLedger } from '../../receipts/verify.js';
import { grantId, type GrantPlaces } from './config/grants.js';
import { operationId, SCRIPTS, type ScannedPeer } from './config/peers.js';
import type { Project } from './config/project.js';
import { ANY, LEDGER } from '../model/ids.js';
import type { Scan } from './scan.js';

/** What a host calls a script. */
const SCRIPT_NAME = 'script';

/** Of one operation. Far more than any peer has. */
const MAX_GRANT_NAMES = 10_000;

interface Tally {
  /** Absent if the config no longer has the operation. */
  live: { peer: ScannedPeer; operation: string } | undefined;
  calls: number;
  refusedCalls: number;
  used: Set<string>;
  refused: Set<string>;
}

function liveOperation(project: Project | undefined, { name, operation }: Receipt): Tally['live'] {
  const peer = project?.peers.get(name === SCRIPT_NAME && !project.peers.has(name) ? SCRIPTS : name);
  const known = [operation, ANY].find((each) => peer?.operations.has(each));
  return peer && known !== undefined ? { peer, operation: known } : undefined;
}

function count(scan: Scan, tallies: Map<string, Tally>, receipt: Receipt, live: Tally['live']): void {
  const hasRun = receipt.requestDigest !== undefined && receipt.errorCode !== 'ERR_NO_OPERATION';
  const wasRefused = !hasRun && receipt.errorCode === 'ERR_DENIED';
  // The name of an operation that never ran is whatever a caller sent.
  if (!hasRun && !(wasRefused && live)) return;
  const name = live ? `${live.peer.name}.${live.operation}` : `${receipt.name}.${receipt.operation}`;
  if (!tallies.has(name)) {
    if (tallies.size >= scan.limits.nodes) return scan.graph.reached('nodes');
    tallies.set(name, { live, calls: 0, refusedCalls: 0, used: new Set(), refused: new Set() });
  }
  const tally = tallies.get(name)!;
  tally[hasRun ? 'calls' : 'refusedCalls']++;
  for (const { name: grant, errorCode } of receipt.grants) {
    const names = errorCode === 'ERR_DENIED' ? tally.refused : tally.used;
    if (names.size < MAX_GRANT_NAMES) names.add(grant);
    else scan.graph.leftOut(`the receipts of ${name} name more than ${MAX_GRANT_NAMES} grants`);
  }
}

/** The grant itself, or else the nearest group that stands for it. */
function grantAmong(grants: GrantPlaces, name: string): string | undefined {
  const steps = name.split('.');
  const names = steps.map((_, dropped) => steps.slice(0, steps.length - dropped).join('.'));
  return [...names, ANY].find((each) => grants.has(each));
}

/** Gives the grants that were used, and that the operation may no longer use. */
function confirmEdges(
  scan: Scan,
  receipt: string,
  { live, calls, refusedCalls, used, refused }: Tally,
): string[] {
  if (!live) return [...used];
  const { peer } = live;
  const operation = operationId(peer.name, live.operation);
  scan.link(operation, 'recorded', receipt, 'receipted');
  if (calls > 0) scan.link(`peer:${peer.name}`, 'offers', operation, 'receipted', peer.at);
  if (refusedCalls > 0) scan.link(`peer:${peer.name}`, 'refused', operation, 'denied', peer.at);
  for (const name of refused) {
    const grant = grantAmong(peer.grants, name);
    if (grant) scan.link(operation, 'refused', grantId(peer.name, grant), 'denied', peer.grants.get(grant));
  }
  const usable = peer.operations.get(live.operation)!;
  const former: string[] = [];
  for (const name of used) {
    const grant = grantAmong(usable, name);
    if (grant) scan.link(operation, 'uses', grantId(peer.name, grant), 'receipted', usable.get(grant));
    else former.push(name);
  }
  return former;
}

/** A writer may have added more since the first `verified` were checked. */
async function* receiptsIn(
  folder: string,
  key: KeyObject | undefined,
  verified: number,
): AsyncGenerator<Receipt> {
  let left = verified;
  for await (const segment of readerOf(folder, key).segments()) {
    for (const index of segment.receipts.keys()) {
      if (left-- === 0) return;
      yield receiptIn(segment, index);
    }
  }
}

export async function addLedger(
  scan: Scan,
  project: Project | undefined,
  folder: string,
  keySource: KeySource | undefined,
): Promise<void> {
  const { graph } = scan;
  const key = keySource === undefined ? undefined : await readPublicKey(keySource);
  const verdict = await verifyLedger(folder, { key });
  if (!verdict.ok)
    return graph.leftOut(`the ledger does not verify, so its receipts were ignored: ${verdict.problem}`);
  if (!key)
    graph.remark(
      'the ledger was checked only against its own stored key, which anyone could forge; pass its public key with --key',
    );
  graph.node(LEDGER, { receipts: String(verdict.receipts), key: key ? 'given' : 'its own' });

  const tallies = new Map<string, Tally>();
  for await (const receipt of receiptsIn(folder, key, verdict.receipts)) {
    count(scan, tallies, receipt, liveOperation(project, receipt));
  }
  for (const [name, tally] of tallies) {
    const id = `receipt:${name}`;
    const former = confirmEdges(scan, id, tally);
    graph.node(id, {
      calls: String(tally.calls),
      ...(tally.refusedCalls > 0 && { refusedCalls: String(tally.refusedCalls) }),
      ...(former.length > 0 && { formerGrants: former.sort().join(', ') }),
      ...(!tally.live && { former: 'true' }),
    });
    scan.link(id, 'in', LEDGER, 'receipted');
  }
}
