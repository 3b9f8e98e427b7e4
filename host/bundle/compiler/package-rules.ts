/**
 * Which packages a peer may import. The author may have made anything under `root`, including packages and
 * links with any name, so a name found there is not enough to reach a folder outside it.
 * @module
 */
import { suggest } from '../../../shared/options.js';
import type { BuildJob } from '../job.js';
import { isInside } from '../../support/paths.js';
import {
  type FoundPackage,
  installedPackageOf,
  isInstalled,
  isInstalledAround,
  type Manifests,
  type Package,
  type SourceFile,
} from './packages.js';

const LINKED = 'it is a link to a folder that is not an installed package; name it in modules to allow it';
const MISNAMED_LINK = 'it is a link to a folder outside root whose package.json does not have that name';

export class PackageRules {
  readonly #job: BuildJob;
  readonly #manifests: Manifests;

  constructor(job: BuildJob, manifests: Manifests) {
    this.#job = job;
    this.#manifests = manifests;
  }

  /** Text has no files of its own: its `root` only says where packages are found. */
  isUnderRoot(path: string): boolean {
    return this.#job.entry.kind === 'file' && isInside(this.#job.root, path);
  }

  /** Whether this is the peer's own package. One that is wider than `root` is the application. */
  containsEntry({ folder }: Package): boolean {
    const { entry } = this.#job;
    return entry.kind === 'file' && this.isUnderRoot(folder) && isInside(folder, entry.path);
  }

  notNamed(name: string): string {
    const known = [...(this.#job.modules ?? []), ...(this.#job.provided?.keys() ?? [])];
    return `it is not named in modules; ${known.length > 0 ? suggest(name, known) : 'add it there'}`;
  }

  /**
   * Says why `importer` may not import from `owner`, if it may not. `found` is the entry of a `node_modules`
   * folder that led there, unless a path did.
   */
  refusalOf(
    owner: Package,
    found: FoundPackage | undefined,
    importer: SourceFile | undefined,
  ): string | undefined {
    if (owner.folder === importer?.owner?.folder || this.containsEntry(owner)) return undefined;
    // `modules` guards the application's disk, and these are the author's own files.
    if (this.#manifests.files.isInMemory(owner.folder)) return undefined;
    const linkRefusal = found && this.#refusalOfLink(found);
    if (linkRefusal !== undefined) return linkRefusal;
    const isAllowed =
      this.#job.modules === undefined || this.#isListed(owner, found) || this.#isDependency(owner, importer);
    return isAllowed ? undefined : this.notNamed(owner.name);
  }

  #isNamed({ name }: Package): boolean {
    return this.#job.modules?.includes(name) ?? false;
  }

  /** Whether the author could have made this link, to reach a folder that is not theirs. */
  #leadsOutOfRoot({ installedIn, folder }: FoundPackage): boolean {
    return this.isUnderRoot(installedIn) && !this.isUnderRoot(folder);
  }

  #refusalOfLink(found: FoundPackage): string | undefined {
    const { root } = this.#job;
    if (!this.#leadsOutOfRoot(found)) {
      // An application that is itself installed is still the application.
      const isPlainInstall = isInstalled(found.folder) && !isInside(found.folder, root);
      return isPlainInstall || this.#isNamed(found) ? undefined : LINKED;
    }
    const hasItsName = this.#manifests.hasMatchingName(found);
    const isPackage =
      isInstalled(found.folder) && (hasItsName || installedPackageOf(found.folder) !== undefined);
    if (isPackage && isInstalledAround(root, found.folder) && !isInside(found.folder, root)) return undefined;
    if (!this.#isNamed(found)) return LINKED;
    return hasItsName ? undefined : MISNAMED_LINK;
  }

  /** A package that is installed under an alias may be named by that alias. */
  #isListed(owner: Package, found: FoundPackage | undefined): boolean {
    if (this.#isNamed(owner)) return true;
    return found?.folder === owner.folder && this.#isNamed(found) && !this.#leadsOutOfRoot(found);
  }

  /** A package may import the installed packages that it depends on, unless the author could have written it. */
  #isDependency(owner: Package, importer: SourceFile | undefined): boolean {
    if (importer === undefined) return false;
    if (!this.isUnderRoot(importer.path)) return true;
    if (!this.isUnderRoot(owner.folder)) return false;
    if (importer.owner !== undefined) return !this.containsEntry(importer.owner);
    const workspace = this.#manifests.workspacePackageOf(importer.path, this.#job.root);
    return workspace !== undefined && this.#isNamed(workspace);
  }
}
