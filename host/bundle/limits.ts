/**
 * The limits of a build.
 * @module
 */

export const MIB = 1024 * 1024;

/** Largest source file, source text or bundle, in UTF-8 bytes. Every worker that runs a peer copies it. */
export const MAX_TEXT_BYTES = 32 * MIB;

/** Most source that one build reads, in UTF-16 units. The builder keeps it all, for the map and for errors. */
export const MAX_TOTAL_SOURCE_LENGTH = 64 * MIB;

/** Longest build, not counting its wait for a builder. */
export const MAX_BUILD_MS = 30_000;

/** Most resident memory of esbuild's process, and the largest heap of the builder that drives it. */
export const MAX_BUILD_MEMORY_MIB = 512;
