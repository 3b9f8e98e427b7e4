/** A peer whose files are in memory, for example from a database or an upload. Nothing is written to disk. */
export interface PeerFiles {
  /** The contents of each file, by relative path: `{ 'index.ts': '…', 'data/rates.json': '…' }`. */
  files: Readonly<Record<string, string | Uint8Array>>;
  /** The path of the main file. It must be one of the keys of `files`. */
  entry: string;
}

/**
 * Where a peer's code comes from: a path, a file URL, `{ source }` with JavaScript or TypeScript text, or
 * `{ files, entry }` with several files in memory. A plain string is always a location, never code.
 */
export type PeerSource =
  | string
  | URL
  | {
      /** The JavaScript or TypeScript text of one module. */
      source: string;
    }
  | PeerFiles;

/** Options that decide what a peer may import. */
export interface BuildOptions {
  /**
   * For a peer loaded from a path, this is the folder whose files the peer may import. The default is the folder of
   * its main file. For source text or files in memory, this is the folder from which the packages in `modules` are
   * resolved. The default is then the working directory.
   */
  root?: string | URL;
  /**
   * The packages that the peer may import, such as `['zod']`. Each name also allows its subpaths.
   * Without this option, a peer loaded from a path may import any installed package, and source text or files in
   * memory may import none. A linked package, such as one in your workspace, must always be listed.
   */
  modules?: readonly string[];
  /**
   * Your own modules that the peer may import, as source text by name: `{ 'acme:sdk': 'export const …' }`.
   * They become part of the bundle, so the peer can read them. Do not put secrets in them.
   */
  provide?: Readonly<Record<string, string>>;
}

/** The result of `buildPeer`. Pass it to `host.load`, or save `bundle` to a file and load that later. */
export interface BuiltPeer {
  /** One text that contains the peer's code, everything that it imports, and a source map. */
  bundle: string;
  /** Identifies this exact code. It is `sha256:` followed by the SHA-256 of `bundle` in hex. */
  digest: string;
  /** Problems that did not stop the build but may make a call fail. Each one says how to fix it. */
  warnings: string[];
}
