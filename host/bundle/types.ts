/** A path, a file URL or its string, or JavaScript or TypeScript text. */
export type PeerSource = string | URL | { source: string };

export interface BuildOptions {
  /**
   * For a path: the folder whose files the peer may import, by default its own.
   * For text: the folder from which `modules` are found, by default the working directory.
   */
  root?: string | URL;
  /**
   * Package names. Text may import these, with their subpaths, and nothing else. A peer loaded from a
   * path needs them only for packages that a link inside `root` leads out to.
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
