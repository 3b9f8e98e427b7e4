/**
 * A peer, its operations, and the grants that each may use.
 * @module
 */
import { SCRIPT_OPERATION } from '../../../../shared/bundle-format.js';
import { isDigest } from '../../../../shared/digest.js';
import { quote } from '../../../../shared/options.js';
import type { FieldPath } from '../../../config/types.js';
import { covers } from '../../../core/loading/operations.js';
import { BUILT_IN_PEERS } from '../../../sources.js';
import type { Place } from '../../model/types.js';
import { Unreadable } from '../folder.js';
import { ANY } from '../../model/ids.js';
import type { Fields } from './fields.js';
import { addGrants, grantId, type GrantPlaces } from './grants.js';
import { inspectPeer, type InspectedOperation } from './inspect.js';
import { addMcpServers } from './mcp-servers.js';

export const SCRIPTS = '@scripts';

/** Each takes a build and up to ten seconds in the sandbox. */
const MAX_INSPECTED_PEERS = 1000;

export interface ScannedPeer {
  name: string;
  at: Place;
  /** The grants that each operation may use. `*` stands for those whose names cannot be known. */
  operations: Map<string, GrantPlaces>;
  exposed: Set<string>;
  grants: GrantPlaces;
}

export function operationId(peer: string, operation: string): string {
  return `operation:${peer}.${operation}`;
}

/** Either name may be that of a group. */
function mayUse(declared: readonly string[], grant: string): boolean {
  if (grant === ANY) return declared.length > 0;
  return covers(new Set(declared), grant) || declared.some((name) => name.startsWith(`${grant}.`));
}

/** Only a verified contract narrows, since other code may declare one thing here and another when it is loaded. */
function addOperation(
  { scan }: Fields,
  peer: ScannedPeer,
  { name, contract }: InspectedOperation,
  isVerified: boolean,
): void {
  const id = operationId(peer.name, name);
  const usable: GrantPlaces = new Map();
  peer.operations.set(name, usable);
  scan.graph.node(id, {}, peer.at);
  scan.link(`peer:${peer.name}`, 'offers', id, 'allowed', peer.at);
  if (contract) {
    const evidence = `evidence:${peer.name}.${name}`;
    scan.graph.node(evidence, { level: contract.level, grants: contract.grants.join(', ') }, peer.at);
    scan.link(id, 'promises', evidence, contract.level === 'proved' ? 'proven' : 'declared', peer.at);
  }
  if (!scan.affords(peer.grants.size)) return;
  for (const [grant, at] of peer.grants) {
    if (isVerified && !mayUse(contract?.grants ?? [], grant)) {
      scan.link(id, 'refused', grantId(peer.name, grant), 'blocked', at);
      continue;
    }
    usable.set(grant, at);
    scan.link(id, 'uses', grantId(peer.name, grant), 'allowed', at);
  }
}

function addControl(fields: Fields, control: string, field: FieldPath, peer: ScannedPeer): void {
  const ids = [...peer.operations.keys()].map((operation) => operationId(peer.name, operation));
  fields.scan.guard(`control:${control}`, ids, fields.at(field));
}

function addHostControls(fields: Fields, peer: ScannedPeer): void {
  for (const control of ['admit', 'ledger'] as const) {
    if (fields.config[control]) addControl(fields, control, [control], peer);
  }
}

function inspect(fields: Fields, name: string, index: number): Promise<InspectedOperation[] | undefined> {
  const { scan, config } = fields;
  return scan.attempt(`the peer ${quote(name)}`, fields.at(['peers', name, 'from']), () => {
    if (index >= MAX_INSPECTED_PEERS)
      throw new Unreadable(
        `was not inspected, because a scan inspects only the first ${MAX_INSPECTED_PEERS} peers`,
      );
    return inspectPeer(scan.folder, config.peers[name]!, config.registry);
  });
}

/** `called` are the operations that clients name. A module may export more when it is served than during the scan. */
export async function addPeer(
  fields: Fields,
  name: string,
  index: number,
  called: string[],
): Promise<ScannedPeer> {
  const field = ['peers', name];
  const { from, expose, digest, grants: config, isolation = 'thread' } = fields.config.peers[name]!;
  const at = fields.at(field);
  const source =
    isDigest(from) || BUILT_IN_PEERS.includes(from) ? from : fields.pathName([...field, 'from'], from);
  fields.scan.graph.node(`peer:${name}`, { from: source, isolation }, at);

  const grants = await addGrants(fields, name, [...field, 'grants'], config);
  const peer: ScannedPeer = { name, at, grants, operations: new Map(), exposed: new Set() };
  const inspected = await inspect(fields, name, index);
  const isVerified = inspected !== undefined && isDigest(from);
  for (const operation of inspected ?? [{ name: ANY }]) addOperation(fields, peer, operation, isVerified);
  for (const operation of [...(expose ?? []), ...called]) {
    if (peer.operations.has(operation)) continue;
    if (inspected) fields.scan.graph.remark(`${quote(name)} shows no operation ${quote(operation)}`, at);
    if (!isVerified) addOperation(fields, peer, { name: operation }, false);
  }
  peer.exposed = new Set((expose ?? [...peer.operations.keys()]).filter((each) => peer.operations.has(each)));

  addHostControls(fields, peer);
  if (digest !== undefined) addControl(fields, 'digest', [...field, 'digest'], peer);
  if (isVerified) addControl(fields, 'registry', [...field, 'from'], peer);
  return peer;
}

export async function addScripts(fields: Fields): Promise<ScannedPeer> {
  const { grants: config, isolation = 'thread' } = fields.config.scripts ?? {};
  const at = fields.at([fields.config.mcpServers && !fields.config.scripts ? 'mcpServers' : 'scripts']);
  fields.scan.graph.node(`peer:${SCRIPTS}`, { isolation }, at);
  const grants = await addGrants(fields, SCRIPTS, ['scripts', 'grants'], config);
  addMcpServers(fields, SCRIPTS, grants);
  const peer: ScannedPeer = { name: SCRIPTS, at, grants, operations: new Map(), exposed: new Set() };
  addOperation(fields, peer, { name: SCRIPT_OPERATION }, false);
  addHostControls(fields, peer);
  return peer;
}
