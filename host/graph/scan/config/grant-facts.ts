/**
 * Collects the edges and permits of a grant from its section of a config.
 * @module
 */
import { isAbsolute } from 'node:path';
import type { FieldPath, SecretReference } from '../../../config/types.js';
import type { GrantFacts } from '../../../grants/descriptor.js';
import { EVERY_FILE, FOLDER } from '../../model/ids.js';
import type { Permit, Place } from '../../model/types.js';
import type { Fields } from './fields.js';

export class SectionFacts implements GrantFacts {
  readonly edges: { relation: string; to: string; at: Place }[] = [];
  readonly permits: Permit[] = [];
  readonly controls: string[] = [];

  constructor(
    readonly fields: Fields,
    readonly section: FieldPath,
  ) {}

  edge(relation: string, to: string, field: FieldPath): void {
    this.edges.push({ relation, to, at: this.fields.at([...this.section, ...field]) });
  }

  /** A link, or an absolute path, can lead to another folder than its name says. That one gets an edge too. */
  folderEdge(relation: string, path: string, field: FieldPath): void {
    const { folder } = this.fields.scan;
    const name = this.fields.pathName([...this.section, ...field], path);
    const ids = new Set([FOLDER + name]);
    const real = folder.isConfined ? folder.followLinks(path) : path;
    if (!folder.mayRead(real) && real !== path) ids.add(EVERY_FILE);
    else if (name !== '/' && folder.overlaps(real)) ids.add(FOLDER + folder.nameOf(real));
    for (const id of ids) this.edge(relation, id, field);
  }

  secretEdge(relation: string, reference: SecretReference, field: FieldPath): string {
    const id = this.fields.secret([...this.section, ...field], reference);
    this.edge(relation, id, field);
    return id;
  }

  permit(kind: Permit['kind'], name: string, scope: string[], field: FieldPath): void {
    this.permits.push({ kind, name, scope, at: this.fields.at([...this.section, ...field]) });
  }

  guardedBy(control: string): void {
    this.controls.push(control);
  }

  programName(command: string, field: FieldPath): string {
    return isAbsolute(command) ? this.fields.commandPath([...this.section, ...field], command) : command;
  }

  affords(count: number): boolean {
    return this.fields.scan.affords(count);
  }
}
