/**
 * All that a config states: its peers, scripts, clients and keys.
 * @module
 */
import { quote } from '../../../../shared/options.js';
import { clientOperationsOf, EVERY_OPERATION } from '../../../config/client-operations.js';
import type { Config } from '../../../config/types.js';
import type { Scan } from '../scan.js';
import { Fields } from './fields.js';
import { addPeer, addScripts, operationId, SCRIPTS, type ScannedPeer } from './peers.js';

export interface Project {
  fields: Fields;
  peers: Map<string, ScannedPeer>;
}

/** Keys get nodes, so that a grant to the folder that holds one has a path to it. No client has an edge to its key. */
function addKeys(fields: Fields): void {
  const { gateway, ledger, nats, redact } = fields.config;
  for (const [name, { key }] of Object.entries(gateway?.clients ?? {})) {
    fields.secret(['gateway', 'clients', name, 'key'], key);
  }
  if (ledger) fields.secret(['ledger', 'key'], ledger.key);
  for (const name of ['key', 'pass', 'token', 'creds'] as const) {
    if (nats?.[name]) fields.secret(['nats', name], nats[name]);
  }
  if (nats?.tls?.keyFile) fields.secret(['nats', 'tls', 'keyFile'], { file: nats.tls.keyFile });
  for (const [index, secret] of (redact?.secrets ?? []).entries()) {
    fields.secret(['redact', 'secrets', index], secret);
  }
}

function addClients({ fields, peers }: Project): void {
  const { scan, config } = fields;
  for (const name of Object.keys(config.gateway?.clients ?? {})) {
    scan.graph.node(`client:${name}`, {}, fields.at(['gateway', 'clients', name]));
  }
  for (const { path, peer, operation } of clientOperationsOf(config.gateway)) {
    const { exposed } = peers.get(peer)!;
    const at = fields.at(path);
    const called = operation === EVERY_OPERATION ? [...exposed] : [operation];
    if (!scan.affords(called.length)) return;
    for (const name of called) {
      if (exposed.has(name)) scan.link(`client:${path[2]}`, 'calls', operationId(peer, name), 'allowed', at);
      else scan.graph.remark(`${quote(peer)} does not expose ${quote(name)}`, at);
    }
  }
}

export async function addConfig(scan: Scan, config: Config): Promise<Project> {
  const fields = await Fields.of(scan, config);
  const project: Project = { fields, peers: new Map() };
  const called = new Map(Object.keys(config.peers).map((name) => [name, [] as string[]]));
  for (const { peer, operation } of clientOperationsOf(config.gateway)) {
    if (operation !== EVERY_OPERATION) called.get(peer)!.push(operation);
  }
  for (const [name, operations] of called) {
    project.peers.set(name, await addPeer(fields, name, project.peers.size, operations));
  }
  if (config.scripts ?? config.mcpServers) await scriptsOf(project);
  addClients(project);
  addKeys(fields);
  return project;
}

/** `peerward mcp --scripts` runs them with no `scripts` section too. */
export async function scriptsOf({ fields, peers }: Project): Promise<ScannedPeer> {
  if (!peers.has(SCRIPTS)) peers.set(SCRIPTS, await addScripts(fields));
  return peers.get(SCRIPTS)!;
}
