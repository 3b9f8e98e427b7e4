/**
 * How compression is cut into steps that each take under about 50 ms. The guest keeps to these sizes, and the
 * worker enforces them.
 * @module
 */

const KIB = 1024;

export const COMPRESSORS = ['Deflate', 'DeflateRaw', 'Gzip', 'BrotliCompress'] as const;
export const CODEC_KINDS = [
  ...COMPRESSORS,
  'Inflate',
  'InflateRaw',
  'Gunzip',
  'Unzip',
  'BrotliDecompress',
] as const;
export type CodecKind = (typeof CODEC_KINDS)[number];

/** The options that only hold a number. */
export const NUMERIC_OPTIONS = [
  'level',
  'memLevel',
  'strategy',
  'windowBits',
  'chunkSize',
  'flush',
  'finishFlush',
  'maxOutputLength',
] as const;

export type CodecSettings = Partial<Record<(typeof NUMERIC_OPTIONS)[number], number>> & {
  /** Brotli's settings, by their numbers. */
  params?: Record<string, number | boolean>;
};

export const NO_FLUSH = 0;
export const BROTLI_FLUSH = 1;
export const BROTLI_FINISH = 2;
export const SYNC_FLUSH = 2;
export const ZLIB_FINISH = 4;
export const BROTLI_QUALITY_PARAM = 1;

/** The answer to a step starts with the count of bytes that it took, in four bytes, and whether more output waits. */
export const STEP_HEADER_BYTES = 5;

/** The most that one bridged call adds to a checksum. */
export const MAX_CRC_BYTES = 1024 * KIB;

export function brotliQualityOf({ params }: CodecSettings): number {
  return Number(params?.[BROTLI_QUALITY_PARAM] ?? 11) >>> 0;
}

/** The most input for one step, by the slowest data that is known for each level. */
export function stepBytesFor(kind: CodecKind, settings: CodecSettings): number {
  if (kind === 'BrotliCompress') {
    const quality = brotliQualityOf(settings);
    if (quality >= 9) return quality === 9 ? 64 * KIB : 16 * KIB;
    if (quality >= 5) return quality === 5 ? 256 * KIB : 128 * KIB;
    return 512 * KIB;
  }
  if (!COMPRESSORS.some((each) => each === kind)) return 128 * KIB;
  const level = Math.trunc(settings.level ?? 6);
  if (level === 0) return 512 * KIB;
  return level >= 7 ? 16 * KIB : 128 * KIB;
}
