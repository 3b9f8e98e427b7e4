export interface TargetOption {
  /** The JavaScript engine. `'quickjs'` is the default and the only one. */
  target?: string | undefined;
}

/** What `registry.publish` builds, tests and stores. */
export interface PublishRequest extends TargetOption {
  /** The path of a source file or a built bundle. */
  source: string | URL;
  /** The path of a module that imports the component and exports `test_*` functions. */
  tests: string | URL;
  /** The path of an entry module that wraps the source, for example to add contracts to someone else's library. */
  adapter?: string | URL | undefined;
  /**
   * The path of a `certificate.json`. Publishing fails unless it is valid and identical to the newly generated one.
   */
  proof?: string | URL | undefined;
  /** The folder that imports must stay in. Default: the nearest folder that contains the source, adapter and tests. */
  root?: string | URL | undefined;
  /** Packages that may be imported even though a symbolic link puts them outside `root`. */
  modules?: readonly string[] | undefined;
}

/** Selects entries for `registry.discover`. An empty filter matches every entry. */
export interface DiscoverFilter extends TargetOption {
  /** One or more grant names. An entry matches if it declares all of them. */
  capability?: string | readonly string[] | undefined;
  /** Matches entries that have this interface. See `Entry.contractSignature`. */
  contractSignature?: string | undefined;
}

/** One operation of a published component. */
export interface Operation {
  /** The name of the exported function. */
  name: string;
  /** Whether it was made with `contract()`. */
  hasContract: boolean;
  /** The contract's description. */
  description?: string | undefined;
  /** The grants that it may use, sorted. An operation without a contract may use none. */
  grants: string[];
  /** The JSON Schema of its input, if it has one. */
  inputSchema?: unknown;
  /** The JSON Schema of its result, if it has one. */
  outputSchema?: unknown;
  /** Whether its `ensures` is `proved` for all inputs or only `checked` on each call. Absent if it has none. */
  level?: 'proved' | 'checked' | undefined;
  /** Why a `checked` clause could not be proved. */
  reason?: string | undefined;
  /** How to change the code so that a `checked` clause can be proved. */
  mend?: string | undefined;
}

/** A published component that has just been verified. Every field is computed from the stored code. */
export interface Entry {
  /** The content id, `sha256:…`. Pass it to `host.load` to run the component. */
  cid: string;
  /** The component's digest, as its peer and its receipts report it. */
  digest: string;
  /** The folder that contains the entry's files. */
  folder: string;
  /** The JavaScript engine, `'quickjs'`. */
  target: string;
  /** The version of the registry format. */
  toolchain: string;
  /** The version of the proof checker. */
  kernel: string;
  /** The declared grants of all operations, sorted. */
  capabilities: string[];
  /** A hash of the operation names, schemas, grants and clauses. Implementations of one interface share it. */
  contractSignature: string;
  /** The number of operations that have a contract. */
  contractCount: number;
  /** The operations, sorted by name. */
  operations: Operation[];
  /** The names of the tests, which all passed. */
  tests: string[];
  /** Present if its tests do not import the component. Each is also emitted as a process warning. */
  warnings?: string[];
}

/** The result of `registry.publish`. */
export interface Publication extends Entry {
  /** False if the registry already had this entry. */
  created: boolean;
  /** The bundler's warnings. */
  warnings: string[];
}

/** The result of `registry.discover`. */
export interface Discovery {
  /** The matching entries that passed verification, sorted by content id. */
  entries: Entry[];
  /** Matching entries that failed verification, and any entries whose manifest cannot be read. */
  rejected: { cid: string; code: string; message: string }[];
}

/** A folder of verified components. Its methods reject with a `PeerwardError` whose `kind` is `R0001` to `R0005`. */
export interface Registry {
  /** Bundles a component, proves its contracts, runs its tests and stores it. */
  publish(request: PublishRequest): Promise<Publication>;
  /** Verifies a stored entry again: checks its hashes and proofs, and runs its tests. */
  resolve(cid: string, options?: TargetOption): Promise<Entry>;
  /** Finds the entries that match a filter, and verifies each one. */
  discover(filter?: DiscoverFilter): Promise<Discovery>;
}
