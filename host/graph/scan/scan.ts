/**
 * A scan in progress: the folder, and the graph so far.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { locationOf } from '../../support/source-location.js';
import { GraphBuilder } from '../model/builder.js';
import type { Limits } from '../model/limits.js';
import { GUARDS, type EdgeState, type Place, type Snapshot } from '../model/types.js';
import { Unreadable, type Folder } from './folder.js';
import { SECRET, UNKNOWN } from '../model/ids.js';
import { inclusionsAmong } from '../model/inclusions.js';

/** Short enough that a long path before it in a message cannot have cut it off. */
const MAX_PROBLEM_LENGTH = 140;

export class Scan {
  readonly graph: GraphBuilder;
  /** The real paths of files outside the folder, by the base name under which the graph cites them. */
  readonly outsideFiles = new Map<string, string>();
  /** The ends of edges, with the first place of each. */
  readonly #reached = new Map<string, Place | undefined>();
  /** For each secret file's id, its name and, if it is a link, its real path. */
  readonly #secretFiles = new Map<string, Set<string>>();
  #pairsLeft: number;

  constructor(
    readonly folder: Folder,
    readonly limits: Limits,
  ) {
    this.graph = new GraphBuilder(limits);
    this.#pairsLeft = limits.edges;
  }

  link(from: string, relation: string, to: string, state: EdgeState, at?: Place): void {
    this.graph.edge({ from, to, relation, state, at });
    this.notice(to, at);
  }

  /** Marks a node, so that `build` links wider assets to it, as from a folder to a file in it. */
  notice(id: string, at?: Place): void {
    if (!this.#reached.has(id) && this.graph.has(id)) this.#reached.set(id, at);
  }

  /** Adds a secret reference, and gives its id. */
  secret(name: string, kept: 'variable' | 'file', at: Place, realName = name): string {
    const id = SECRET + name;
    this.graph.node(id, { kept }, at);
    this.notice(id, at);
    if (kept === 'file')
      this.#secretFiles.set(id, (this.#secretFiles.get(id) ?? new Set([name])).add(realName));
    return id;
  }

  /** Adds a control, and the edges to the nodes that it protects. */
  guard(control: string, ids: readonly string[], at: Place): void {
    this.graph.node(control, {}, at);
    for (const id of ids) this.link(control, GUARDS, id, 'declared', at);
  }

  opaque(id: string, at: Place): void {
    this.graph.node(id, { opaque: 'true' }, at);
    this.link(id, 'reaches', UNKNOWN, 'possible', at);
  }

  /** Spends part of the edge limit. Call it before pairing two lists, since a small file can ask for very many pairs. */
  affords(pairs: number): boolean {
    this.#pairsLeft -= pairs;
    if (this.#pairsLeft < 0) this.graph.reached('edges');
    return this.#pairsLeft >= 0;
  }

  /** If `action` finds that `subject` cannot be read, the snapshot says so, and there is no result. */
  async attempt<Result>(
    subject: string,
    at: Place,
    action: () => Promise<Result>,
  ): Promise<Result | undefined> {
    try {
      return await action();
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      this.graph.leftOut(`${subject} ${error.message}`, at);
      return undefined;
    }
  }

  /** Records the document reader's error without the file's path, which depends on the working directory. */
  invalid(subject: string, file: string, error: unknown): void {
    if (!(error instanceof PeerwardError)) throw error;
    const location = locationOf(error);
    const problem = location
      ? error.message.slice(`${location.file}:${location.line}: `.length).slice(0, MAX_PROBLEM_LENGTH)
      : 'it is too large, or cannot be read';
    this.graph.leftOut(`${subject} is not valid: ${problem}`, { file, line: location?.line ?? 1 });
  }

  /** Reads a file in the scanned folder. */
  text(path: string): Promise<string | undefined> {
    const at = { file: this.folder.nameOf(path), line: 1 };
    return this.attempt('the file', at, () => this.folder.text(path, this.limits.fileBytes));
  }

  build(): Snapshot {
    for (const [from, to] of inclusionsAmong([...this.#reached.keys()], this.#secretFiles)) {
      if (!this.affords(1)) break;
      this.graph.edge({ from, to, relation: 'includes', state: 'allowed', at: this.#reached.get(to) });
    }
    return this.graph.build();
  }
}
