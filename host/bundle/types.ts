/** A peer's files in memory, by relative path, and the path of its main file. */
export interface PeerFiles {
  files: Readonly<Record<string, string | Uint8Array>>;
  entry: string;
}

/** A path, a file URL or its string, JavaScript or TypeScript text, or files in memory. */
export type PeerSource = string | URL | { source: string } | PeerFiles;

export interface BuildOptions {
  /**
   * For a path: the folder whose files the peer may import, by default its own.
   * For text or files in memory: the folder from which `modules` are found, by default the working directory.
   */
  root?: string | URL;
  /**
   * The only packages that the peer may import, with their subpaths. Without it, text and files in memory may
   * import none of the application's, and a peer loaded from a path may import any installed package.
   * A linked package must always be named.
   */
  modules?: readonly string[];
  /** Modules of your own that the peer may import, by name, as source text: `{ 'acme:sdk': '…' }`. */
  provide?: Readonly<Record<string, string>>;
}

export interface BuiltPeer {
  /** The peer as one text, with its source map inside. */
  bundle: string;
  /** `sha256:` and the hex SHA-256 of `bundle`. */
  digest: string;
  /** What may fail when the peer runs, and what to do about it. */
  warnings: string[];
}
