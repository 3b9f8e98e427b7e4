/** A path, a file URL or its string, or JavaScript or TypeScript text. */
export type PeerSource = string | URL | { source: string };

export interface BuildOptions {
  /**
   * For a path: the folder whose files the peer may import, by default its own.
   * For text: the folder from which `modules` are found, by default the working directory.
   */
  root?: string | URL;
  /**
   * The only packages that the peer may import, with their subpaths. Without it, text may import none, and a
   * peer loaded from a path may import any installed package. A linked package must always be named.
   */
  modules?: readonly string[];
}

export interface BuiltPeer {
  /** The peer as one text, with its source map inside. */
  bundle: string;
  /** `sha256:` and the hex SHA-256 of `bundle`. */
  digest: string;
  /** What may fail when the peer runs, and what to do about it. */
  warnings: string[];
}
