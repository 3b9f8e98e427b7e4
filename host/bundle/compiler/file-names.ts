/**
 * Gives each file a name that does not depend on where the peer and its packages are.
 * @module
 */
import { PACKAGE_PREFIX } from '../layout.js';
import { routeFrom } from '../../support/paths.js';
import type { SourceFile } from './packages.js';

export class FileNames {
  readonly #root: string;
  /** For each package name, the folders of its copies. */
  readonly #copies = new Map<string, string[]>();

  constructor(root: string) {
    this.#root = root;
  }

  /** `lib/tax.ts`, `node_modules/zod/index.js`, or `node_modules/zod~2/index.js` for a second copy. */
  of({ path, owner }: SourceFile): string {
    if (owner === undefined) return routeFrom(this.#root, path);
    const folders = this.#copies.get(owner.name) ?? [];
    this.#copies.set(owner.name, folders);
    if (!folders.includes(owner.folder)) folders.push(owner.folder);
    const copy = folders.indexOf(owner.folder) + 1;
    return `${PACKAGE_PREFIX}${owner.name}${copy === 1 ? '' : `~${copy}`}/${routeFrom(owner.folder, path)}`;
  }

  /**
   * Copies are numbered as they are found, which varies between builds. This sorts them, and returns whether a name
   * changed, in which case the build must be repeated.
   */
  sortCopies(): boolean {
    let hasChanged = false;
    for (const folders of this.#copies.values()) {
      const before = [...folders];
      folders.sort((a, b) => (routeFrom(this.#root, a) < routeFrom(this.#root, b) ? -1 : 1));
      hasChanged ||= folders.some((folder, index) => folder !== before[index]);
    }
    return hasChanged;
  }
}
