/**
 * What the config, the command line, MCP and the capability graph know about a built-in grant.
 * @module
 */
import type { FieldPath, SecretReference } from '../config/types.js';
import type { Grants } from '../core/api/types.js';
import type { Reach } from '../core/seams/grant-traits.js';
import type { Permit } from '../graph/model/types.js';
import type { OptionTable } from './options.js';

/** The values of the `--allow-…` flags, under commander's names for them, such as `allowNet`. */
export type AllowFlags = Partial<Record<`allow${string}`, string[]>>;

/** Reads the secret that `field` of the grant's section refers to. */
type SecretReader = (
  reference: SecretReference,
  field: FieldPath,
) => Promise<{ name: string; value: string }>;

/** Collects what the graph shows of one grant. Each `field` starts at the grant's section of the config. */
export interface GrantFacts {
  edge(relation: string, to: string, field: FieldPath): void;
  folderEdge(relation: string, path: string, field: FieldPath): void;
  /** Returns the secret's id. */
  secretEdge(relation: string, reference: SecretReference, field: FieldPath): string;
  /** Records something that the grant allows and no edge shows, so that a diff can tell wider from narrower. */
  permit(kind: Permit['kind'], name: string, scope: string[], field: FieldPath): void;
  guardedBy(control: string): void;
  /** Names a program in a way that does not depend on where the scanned folder is. */
  programName(command: string, field: FieldPath): string;
  /** Whether the scan's limits leave room for this many more items. */
  affords(count: number): boolean;
}

/** `Section` is the grant's section of a config: its options, with references in place of secrets. */
export interface GrantDescriptor<Options = object, Section = object> {
  /** The name of its section in a config, and its name among a peer's grants. */
  name: string;
  /** Describes that section to editors. */
  description: string;
  options: OptionTable;
  /** Its functions by full name. Each gives the words that tell a model how to use it. */
  functions: Record<string, (reach: Reach) => string>;
  flags: { usage: string; description: string; takesCommas?: boolean }[];
  /** Imports `peerward/grants` only when it is called, since every start of the command line reads descriptors. */
  create(options: Options): Promise<Grants[string]>;
  optionsFromConfig(section: Section, readSecret: SecretReader): Options | Promise<Options>;
  /** Returns nothing if the flags do not ask for this grant. */
  optionsFromFlags(flags: AllowFlags): Options | undefined;
  /** Called for each of `functions`. The graph records each numeric option as a limit by itself. */
  addToGraph(section: Required<Section>, facts: GrantFacts, functionName: string): void;
}
