export interface TargetOption {
  /** The engine. `'quickjs'` is the only one. */
  target?: string | undefined;
}

export interface PublishRequest extends TargetOption {
  /** A source file or a built bundle. */
  source: string | URL;
  /** A module that imports the component's entry, and exports `test_*` functions. */
  tests: string | URL;
  /** An entry module that imports and wraps the source. */
  adapter?: string | URL | undefined;
  /** A `certificate.json`, which must pass the kernel and be the same as a fresh one. */
  proof?: string | URL | undefined;
  /** The folder that they may import from. Default: the nearest that holds source, adapter and tests. */
  root?: string | URL | undefined;
  /** Packages that a link inside `root` leads out to. */
  modules?: readonly string[] | undefined;
}

export interface DiscoverFilter extends TargetOption {
  /** A grant that the entry declares, or several that it declares all of. */
  capability?: string | readonly string[] | undefined;
  contractSignature?: string | undefined;
}

export interface Operation {
  name: string;
  hasContract: boolean;
  description?: string | undefined;
  /** The grants that it may use, sorted. With no contract there are none. */
  grants: string[];
  /** Each is a JSON Schema. */
  inputSchema?: unknown;
  outputSchema?: unknown;
  /** Of its `ensures`, if it has one: `proved` for all inputs, or only `checked` on each call. */
  level?: 'proved' | 'checked' | undefined;
  /** For `checked`: why it is not proved, and how to change the code so that it is. */
  reason?: string | undefined;
  mend?: string | undefined;
}

/** An entry that has just been verified. All of it was derived from the stored code. */
export interface Entry {
  cid: string;
  /** The component's digest, as its peer and its receipts report it. */
  digest: string;
  /** Where its files are. */
  folder: string;
  target: string;
  toolchain: string;
  kernel: string;
  /** The declared grants of all operations, sorted. */
  capabilities: string[];
  contractSignature: string;
  contractCount: number;
  /** Sorted by name. */
  operations: Operation[];
  /** The names of the tests, which all passed. */
  tests: string[];
  /** Present if its tests do not import the component. Each is also emitted as a process warning. */
  warnings?: string[];
}

export interface Publication extends Entry {
  /** False if the store held the entry already. */
  created: boolean;
  /** The bundler's warnings. */
  warnings: string[];
}

export interface Discovery {
  entries: Entry[];
  /** Entries that do not resolve, if they match the filter or their manifest is unreadable. */
  rejected: { cid: string; code: string; message: string }[];
}

/** A failure is a `PeerwardError` whose `kind` is one of `R0001` to `R0005`. */
export interface Registry {
  publish(request: PublishRequest): Promise<Publication>;
  /** Repeats the hashes, the proofs and the tests from the stored bytes. */
  resolve(cid: string, options?: TargetOption): Promise<Entry>;
  discover(filter?: DiscoverFilter): Promise<Discovery>;
}
