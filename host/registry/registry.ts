/**
 * A registry's three operations. Nothing is remembered between them but the warm sandbox.
 * @module
 */
import { messageOf, PeerwardError, type RegistryErrorKind } from '../../shared/errors.js';
import { aPlace, quote } from '../../shared/options.js';
import { buildComponent } from '../bundle/component.js';
import { toPath } from '../support/paths.js';
import { readBundle } from '../bundle/stored.js';
import { emitWarning } from '../support/process-warning.js';
import { nameIn, type OperationTable } from '../core/loading/operations.js';
import { withResolver, type Bundled, type Resolver } from '../core/seams/resolver.js';
import { derive, type Derived } from './derive.js';
import type { Manifest } from './manifest.js';
import { isAboutTheInput, refusal, REFUSED, refusingAs } from './refusal.js';
import { checkDiscover, checkPublish, checkResolve, readProof } from './request.js';
import { Sandbox } from './sandbox.js';
import { FILES, Store } from './store.js';
import type {
  DiscoverFilter,
  Discovery,
  Entry,
  Operation,
  Publication,
  PublishRequest,
  Registry,
  TargetOption,
} from './types.js';
import { LINK_NAME } from '../bundle/layout.js';

/** Such tests pass whatever the component does. A stored entry that has them still resolves, with a warning. */
const UNTESTED = 'the tests do not import the component, so they do not test it';

/** `tests` is their bundle, in which the import has become a use of the sandbox's link. */
function importsComponent(tests: string): boolean {
  return tests.includes(`${LINK_NAME}.component`);
}

const DEFAULT_FOLDER = '.peerward/registry';

/** Manifests that `discover` reads at a time, well below any limit on open files. */
const READS_AT_ONCE = 32;

/** A host evens out a bundle's text before it runs it, so only text that needs none is what would run. */
function checkBundle(text: string, file: 'component' | 'tests', kind: RegistryErrorKind): void {
  try {
    if (readBundle(text).bundle !== text) throw new Error('it has stray characters at its start or end');
  } catch (cause) {
    throw refusal(kind, `${FILES[file].name} cannot be run: ${messageOf(cause)}`);
  }
}

function operationsOf({ operations, verdicts }: Derived): Operation[] {
  return operations.map(({ name, contract }) => {
    if (!contract) return { name, hasContract: false, grants: [] };
    const { description, grants, inputSchema, outputSchema } = contract;
    const verdict = verdicts.get(name);
    const why = verdict?.level === 'checked' && { reason: verdict.reason, mend: verdict.mend };
    return {
      name,
      hasContract: true,
      description,
      grants,
      inputSchema,
      outputSchema,
      level: verdict?.level,
      ...why,
    };
  });
}

function warningsOf({ cid, files }: Derived): string[] {
  if (importsComponent(files.tests)) return [];
  return [`${cid}: ${UNTESTED}; publish it again with tests that do`];
}

function loadableOf({ files, manifest, operations, verdicts }: Derived): Bundled {
  const proved = operations.flatMap(({ name, contract }) => {
    const verdict = verdicts.get(name);
    return contract && verdict?.level === 'proved'
      ? { name, texts: contract.texts, fields: verdict.fields }
      : [];
  });

  // A top level may go by chance or the date, so all that counts of its list is which operations are there to call.
  function readOperations(listed: unknown[]): OperationTable {
    const present = new Set([...listed, ...proved].map(nameIn));
    const missing = operations.find(({ name }) => !present.has(name));
    if (missing) {
      const problem = `the module exported ${quote(missing.name)} when it was published, and does not now`;
      throw new PeerwardError(
        'ERR_LOAD',
        `${problem}; its exports must not depend on random numbers or the date`,
      );
    }
    // With no contract an operation may use no grant.
    return new Map(operations.map(({ name, contract }) => [name, new Set(contract?.grants)]));
  }
  return {
    bundle: files.component,
    digest: manifest.artifacts.component,
    verified: { spec: { proved }, readOperations },
  };
}

function matches(manifest: Manifest, { capability = [], contractSignature }: DiscoverFilter): boolean {
  if (contractSignature !== undefined && manifest.contractSignature !== contractSignature) return false;
  return [capability].flat().every((name) => manifest.capabilities.includes(name));
}

class Verifier implements Resolver {
  constructor(
    readonly store: Store,
    readonly sandbox = new Sandbox(),
  ) {}

  async publish(request: PublishRequest): Promise<Publication> {
    checkPublish(request);
    const certificate = request.proof === undefined ? undefined : await readProof(request.proof);
    const { warnings, ...code } = await buildComponent(request);
    const derived = await this.sandbox.use((worker) => derive(worker, code, { certificate }));
    if (!importsComponent(code.tests)) {
      const entry = request.adapter === undefined ? 'source' : 'adapter';
      throw refusal(REFUSED.tests, `${UNTESTED}; import the ${entry} in the tests, and call it`);
    }
    const created = await this.store.add(derived.cid, derived.files);
    return { ...this.entryOf(created ? derived : await this.#verify(derived.cid)), created, warnings };
  }

  async resolve(cid: string): Promise<Bundled> {
    return loadableOf(await this.verifyAsked(cid, {}));
  }

  verifyAsked(cid: string, options: TargetOption): Promise<Derived> {
    return refusingAs(REFUSED.request, () => {
      checkResolve(cid, options);
      return this.#verify(cid);
    });
  }

  async #verify(cid: string, known?: Manifest): Promise<Derived> {
    const manifest = known ?? (await this.store.readManifest(cid));
    const derived = await this.sandbox.use(async (worker) => {
      // Read one at a time, so that those who wait hold no artifacts.
      const artifacts = await this.store.readArtifacts(cid, manifest);
      checkBundle(artifacts.component, 'component', REFUSED.proof);
      checkBundle(artifacts.tests, 'tests', REFUSED.tests);
      return derive(worker, artifacts, { ...artifacts, manifest });
    });
    if (derived.cid !== cid)
      throw refusal(REFUSED.entry, `the entry's content hashes to another id, ${derived.cid}`);
    for (const warning of warningsOf(derived)) emitWarning(warning);
    return derived;
  }

  async discover(filter: DiscoverFilter): Promise<Discovery> {
    checkDiscover(filter);
    const found: Discovery = { entries: [], rejected: [] };
    const cids = await this.store.list();
    for (let start = 0; start < cids.length; start += READS_AT_ONCE) {
      const batch = cids.slice(start, start + READS_AT_ONCE);
      for (const outcome of await Promise.all(batch.map((cid) => this.#consider(cid, filter)))) {
        if (outcome && 'code' in outcome) found.rejected.push(outcome);
        else if (outcome) found.entries.push(outcome);
      }
    }
    return found;
  }

  entryOf(derived: Derived): Entry {
    const { cid, manifest, tests } = derived;
    const { artifacts, ...fields } = manifest;
    const folder = this.store.folderOf(cid);
    const [operations, warnings] = [operationsOf(derived), warningsOf(derived)];
    return {
      cid,
      digest: artifacts.component,
      folder,
      ...fields,
      operations,
      tests,
      ...(warnings.length > 0 && { warnings }),
    };
  }

  async #consider(
    cid: string,
    filter: DiscoverFilter,
  ): Promise<Entry | Discovery['rejected'][number] | undefined> {
    try {
      const manifest = await this.store.readManifest(cid);
      return matches(manifest, filter) ? this.entryOf(await this.#verify(cid, manifest)) : undefined;
    } catch (error) {
      if (!isAboutTheInput(error)) throw error;
      return { cid, code: error.kind ?? REFUSED.request, message: error.message };
    }
  }
}

function folderOf(place: string | URL = process.env.PEERWARD_REGISTRY || DEFAULT_FOLDER): string {
  if (!aPlace.accepts(place))
    throw refusal(REFUSED.request, `a registry's folder must be ${aPlace.expected}`);
  try {
    return toPath(place);
  } catch (cause) {
    throw refusal(REFUSED.request, `a registry's folder must be ${aPlace.expected}`, cause);
  }
}

/**
 * Opens the registry in `folder`, which defaults to `PEERWARD_REGISTRY` or else `.peerward/registry`. The folder is
 * created when you first publish. A registry does not keep Node running, and you do not need to close it.
 *
 * @example
 * ```js
 * const registry = openRegistry();
 * const { cid } = await registry.publish({ source: 'pricing.ts', tests: 'tests.ts' });
 * const pricing = await host.load(cid, { registry });
 * ```
 */
export function openRegistry(folder?: string | URL): Registry {
  const verifier = new Verifier(new Store(folderOf(folder)));
  const registry: Registry = {
    publish: (request) => refusingAs(REFUSED.request, () => verifier.publish(request)),
    resolve: async (cid, options = {}) => verifier.entryOf(await verifier.verifyAsked(cid, options)),
    discover: (filter = {}) => refusingAs(REFUSED.request, () => verifier.discover(filter)),
  };
  return withResolver(registry, verifier);
}

/** Loads that name a folder take turns here, or a config with many peers would start a thread for each. */
const sandboxOfLoads = new Sandbox();

export function resolverAt(folder?: string | URL): Resolver {
  return new Verifier(new Store(folderOf(folder)), sandboxOfLoads);
}
