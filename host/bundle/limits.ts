/**
 * The limits of a build.
 * @module
 */

export const MIB = 1024 * 1024;

/** Largest source file, source text or bundle, in UTF-8 bytes. Every worker that runs a peer copies it. */
export const MAX_TEXT_BYTES = 32 * MIB;

/** Most source that one build reads, in UTF-16 units. The builder keeps it all, for the map and for errors. */
export const MAX_TOTAL_SOURCE_LENGTH = 64 * MIB;

/** Most files of a peer in memory. The host checks each path on its main thread. */
export const MAX_FILES = 10_000;

/** Longest path of a file in memory, in UTF-16 units, and the most names in it. An import searches each folder above. */
export const MAX_PATH_LENGTH = 1024;
export const MAX_PATH_DEPTH = 32;

/** Most modules in `provide`. Every build checks and copies them all. */
export const MAX_PROVIDED_MODULES = 1000;

/** Longest build, not counting its wait for a builder. */
export const MAX_BUILD_MS = 30_000;

/** Most resident memory of esbuild's process, and the largest heap of the builder that drives it. */
export const MAX_BUILD_MEMORY_MIB = 512;
