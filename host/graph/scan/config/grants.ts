/**
 * The grants of one peer, and what each reaches.
 * @module
 */
import { realpath } from 'node:fs/promises';
import { quote } from '../../../../shared/options.js';
import type { FetchConfig, GrantsConfig, ProcessConfig, ReachConfig } from '../../../config/grants-types.js';
import type { FieldPath } from '../../../config/types.js';
import { covers } from '../../../core/loading/operations.js';
import { GUARDS, type EdgeState, type Permit, type Place } from '../../model/types.js';
import { ANY, commandId, EVERY_FILE, EVERYTHING, FOLDER, HOST, hostId } from '../../model/ids.js';
import { readGrantNames } from '../module/grant-names.js';
import type { Fields } from './fields.js';
import { fetchPermits, originOf, processPermits, workspacePermits } from './permits.js';

/** The place of each grant, by its full name. `*` stands for those whose names cannot be known. */
export type GrantPlaces = Map<string, Place>;

interface Target {
  relation: string;
  id: string;
  field: FieldPath;
}

export function grantId(peer: string, grant: string): string {
  return `grant:${peer}.${grant}`;
}

/** A link, or a way in from outside, may make a folder another one than its name says. */
async function folderTargets(
  fields: Fields,
  field: FieldPath,
  path: string,
  relation: string,
): Promise<Target[]> {
  const { folder } = fields.scan;
  const name = fields.pathName(field, path);
  const ids = [FOLDER + name];
  const isWithin = folder.isConfined && folder.mayRead(path);
  const real = isWithin ? await realpath(path).catch(() => path) : path;
  if (!folder.mayRead(real) && real !== path) ids.push(EVERY_FILE);
  else if (name !== '/' && folder.overlaps(real)) ids.push(FOLDER + folder.nameOf(real));
  return [...new Set(ids)].map((id) => ({ relation, id, field }));
}

function fetchTargets(fields: Fields, field: FieldPath, { allow, headers = [] }: FetchConfig): Target[] {
  const origins = allow.map((entry, index) => {
    const id = HOST + originOf(typeof entry === 'string' ? entry : entry.origin);
    return { relation: 'connects', id, field: [...field, 'allow', index] };
  });
  const secrets = headers.map(({ secret }, index) => {
    const place = [...field, 'headers', index, 'secret'];
    return { relation: 'attaches', id: fields.secret(place, secret), field: place };
  });
  return [...origins, ...secrets];
}

async function processTargets(fields: Fields, field: FieldPath, config: ProcessConfig): Promise<Target[]> {
  const { allow, root, write, egress = [], secrets = {}, readOnly = [], confine = true } = config;
  const targets = await folderTargets(fields, [...field, 'root'], root, write ? 'writes' : 'reads');
  const add = (relation: string, id: string, ...steps: FieldPath): void =>
    void targets.push({ relation, id, field: [...field, ...steps] });
  for (const [index, entry] of allow.entries()) {
    add('runs', commandId(typeof entry === 'string' ? entry : entry.command), 'allow', index);
  }
  for (const [index, path] of readOnly.entries()) {
    targets.push(...(await folderTargets(fields, [...field, 'readOnly', index], path, 'reads')));
  }
  for (const [name, secret] of Object.entries(secrets)) {
    add('reads', fields.secret([...field, 'secrets', name], secret), 'secrets', name);
  }
  for (const [index, host] of egress.entries()) add('connects', hostId(host), 'egress', index);
  // A command that may ask for one host gets the whole network.
  if (egress.length > 0) add('connects', HOST + ANY, 'egress');
  if (!confine) for (const id of EVERYTHING) add('reaches', id, 'confine');
  return targets;
}

async function statedTargets(fields: Fields, field: FieldPath, reach: ReachConfig): Promise<Target[]> {
  const { hosts = [], folders = [], commands = [], secrets = [] } = reach;
  const targets: Target[] = [];
  const add = (relation: string, id: string, ...steps: FieldPath): void =>
    void targets.push({ relation, id, field: [...field, ...steps] });
  for (const [index, host] of hosts.entries()) add('connects', hostId(host), 'hosts', index);
  for (const [index, command] of commands.entries()) add('runs', commandId(command), 'commands', index);
  for (const [index, secret] of secrets.entries()) {
    add('reads', fields.secret([...field, 'secrets', index], secret), 'secrets', index);
  }
  for (const [index, path] of folders.entries()) {
    targets.push(...(await folderTargets(fields, [...field, 'folders', index], path, 'reaches')));
  }
  return targets;
}

class PeerGrants {
  readonly places: GrantPlaces = new Map();

  constructor(
    readonly fields: Fields,
    readonly peer: string,
    readonly field: FieldPath,
  ) {}

  async addBuiltIn({ fetch, workspace, process }: GrantsConfig): Promise<void> {
    const { fields, field } = this;
    if (fetch) {
      const section = [...field, 'fetch'];
      this.#addBuiltIn('fetch', fetchTargets(fields, section, fetch), [
        ...fetchPermits(fields, section, fetch),
      ]);
    }
    if (workspace) {
      const root = (relation: string): Promise<Target[]> =>
        folderTargets(fields, [...field, 'workspace', 'root'], workspace.root, relation);
      const permits = [...workspacePermits(fields, [...field, 'workspace'], workspace)];
      this.#addBuiltIn('workspace.read', await root('reads'), permits);
      this.#addBuiltIn('workspace.list', await root('reads'), permits);
      this.#addBuiltIn('workspace.patch', await root(workspace.write ? 'writes' : 'reads'), permits);
    }
    if (!process) return;
    const section = [...field, 'process'];
    const targets = await processTargets(fields, section, process);
    this.#addBuiltIn('process.run', targets, [...processPermits(fields, section, process)]);
    if (process.confine === false) return;
    const at = fields.at(section);
    fields.scan.graph.node('control:confine', {}, at);
    fields.scan.link('control:confine', GUARDS, grantId(this.peer, 'process.run'), 'declared', at);
  }

  async addModule(module: string, reach: Record<string, ReachConfig>): Promise<void> {
    const { fields, field } = this;
    const { scan } = fields;
    const at = fields.at([...field, 'module']);
    const exported = await readGrantNames(scan, module, at);
    const stated = Object.keys(reach);
    if (!scan.affords(exported.size * stated.length)) return;
    const opaque = new Set(exported.keys());
    for (const name of stated) {
      const place = [...field, 'reach', name];
      const members = [...exported.keys()].filter((grant) => covers(new Set([name]), grant));
      // It may be a member of a group whose members cannot be known.
      if (members.length === 0 && (exported.has(ANY) || covers(new Set(exported.keys()), name)))
        members.push(name);
      if (members.length === 0) scan.graph.remark(`the module has no grant ${quote(name)}`, fields.at(place));
      const targets = await statedTargets(fields, place, reach[name]!);
      for (const grant of members) {
        opaque.delete(grant);
        this.#add(grant, at, targets, 'declared');
      }
    }
    for (const grant of opaque) {
      this.#add(grant, at, [], 'possible');
      scan.opaque(grantId(this.peer, grant), at);
    }
    for (const [grant, { file, line }] of exported) {
      if (grant !== ANY) scan.graph.node(grantId(this.peer, grant), { defined: `${file}:${line}` });
    }
  }

  #addBuiltIn(name: string, targets: Target[], permits: Permit[]): void {
    const { fields } = this;
    const section = [...this.field, name.split('.')[0]!];
    this.#add(name, fields.at(section), targets, 'allowed');
    fields.scan.graph.node(grantId(this.peer, name), { terms: fields.termsOf(section) });
    fields.scan.graph.permits(grantId(this.peer, name), permits);
  }

  #add(name: string, at: Place, targets: Target[], state: EdgeState): void {
    const { scan } = this.fields;
    const grant = grantId(this.peer, name);
    this.places.set(name, at);
    scan.graph.node(grant, {}, at);
    if (!scan.affords(targets.length)) return;
    for (const { relation, id, field } of targets) {
      const place = this.fields.at(field);
      scan.graph.node(id, {}, place);
      scan.link(grant, relation, id, state, place);
    }
  }
}

/** `field` is where `grants` stands. */
export async function addGrants(
  fields: Fields,
  peer: string,
  field: FieldPath,
  config: GrantsConfig = {},
): Promise<GrantPlaces> {
  const grants = new PeerGrants(fields, peer, field);
  if (config.module !== undefined) await grants.addModule(config.module, config.reach ?? {});
  await grants.addBuiltIn(config);
  return grants.places;
}
