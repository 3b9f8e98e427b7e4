/**
 * The grants of one peer, and what each reaches.
 * @module
 */
import { quote } from '../../../../shared/options.js';
import type { FieldPath, GrantsConfig, ReachConfig } from '../../../config/types.js';
import { covers } from '../../../core/loading/operations.js';
import { BUILT_IN_GRANTS } from '../../../grants/built-in.js';
import type { GrantDescriptor } from '../../../grants/descriptor.js';
import { withDefaults } from '../../../grants/options.js';
import { ANY, commandId, hostId } from '../../model/ids.js';
import type { EdgeState, Place } from '../../model/types.js';
import { readGrantNames } from '../module/grant-names.js';
import type { Fields } from './fields.js';
import { SectionFacts } from './grant-facts.js';

/** The place of each grant, by its full name. `*` stands for those whose names cannot be known. */
export type GrantPlaces = Map<string, Place>;

export function grantId(peer: string, grant: string): string {
  return `grant:${peer}.${grant}`;
}

function statedFacts(fields: Fields, field: FieldPath, reach: ReachConfig): SectionFacts {
  const { hosts = [], folders = [], commands = [], secrets = [] } = reach;
  const facts = new SectionFacts(fields, field);
  for (const [index, host] of hosts.entries()) facts.edge('connects', hostId(host), ['hosts', index]);
  for (const [index, name] of commands.entries()) facts.edge('runs', commandId(name), ['commands', index]);
  for (const [index, secret] of secrets.entries()) facts.secretEdge('reads', secret, ['secrets', index]);
  for (const [index, path] of folders.entries()) facts.folderEdge('reaches', path, ['folders', index]);
  return facts;
}

class PeerGrants {
  readonly places: GrantPlaces = new Map();

  constructor(
    readonly fields: Fields,
    readonly peer: string,
    readonly field: FieldPath,
  ) {}

  addBuiltIn(grant: GrantDescriptor, section: object): void {
    const { fields } = this;
    const field = [...this.field, grant.name];
    const at = fields.at(field);
    const options = withDefaults(section, grant.options);
    for (const name of Object.keys(grant.functions)) {
      const facts = new SectionFacts(fields, field);
      grant.addToGraph(options, facts, name);
      for (const [option, value] of Object.entries(options)) {
        if (typeof value === 'number') facts.permit('limit', option, [String(value)], [option]);
      }
      const id = grantId(this.peer, name);
      this.#add(name, at, facts.edges, 'allowed');
      fields.scan.graph.node(id, { terms: fields.termsOf(field) });
      fields.scan.graph.permits(id, facts.permits);
      for (const control of facts.controls) fields.scan.guard(control, [id], at);
    }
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
      const { edges } = statedFacts(fields, place, reach[name]!);
      for (const grant of members) {
        opaque.delete(grant);
        this.#add(grant, at, edges, 'declared');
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

  #add(name: string, at: Place, edges: SectionFacts['edges'], state: EdgeState): void {
    const { scan } = this.fields;
    const grant = grantId(this.peer, name);
    this.places.set(name, at);
    scan.graph.node(grant, {}, at);
    if (!scan.affords(edges.length)) return;
    for (const { relation, to, at: place } of edges) {
      scan.graph.node(to, {}, place);
      scan.link(grant, relation, to, state, place);
    }
  }
}

/** `field` leads to the peer's `grants` in the config. */
export async function addGrants(
  fields: Fields,
  peer: string,
  field: FieldPath,
  config: GrantsConfig = {},
): Promise<GrantPlaces> {
  const grants = new PeerGrants(fields, peer, field);
  if (config.module !== undefined) await grants.addModule(config.module, config.reach ?? {});
  for (const grant of BUILT_IN_GRANTS) {
    const section = config[grant.name];
    if (section) grants.addBuiltIn(grant, section);
  }
  return grants.places;
}
