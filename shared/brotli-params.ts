/**
 * What a peer may ask of Brotli, in a worker or in the host. Node checks the rest.
 * @module
 */

/** The most that Brotli compresses off the worker's thread, where its best quality takes up to three seconds. */
export const MAX_SLOW_BROTLI_BYTES = 1024 * 1024;

/** The numbers of the setting that allows a window of up to 1 GiB, in place of 16 MiB. */
const LARGE_WINDOW = { compressor: '6', decompressor: '1' };

export function checkBrotliParams(given: unknown, isCompressor: boolean): Record<string, number | boolean> {
  const params = { ...(Object(given) as Record<string, number | boolean>) };
  const largeWindow = isCompressor ? LARGE_WINDOW.compressor : LARGE_WINDOW.decompressor;
  for (const [key, value] of Object.entries(params)) {
    // Node reads `01` as 1, which would slip past every check of a setting by its number.
    if (!/^\d$/.test(key)) {
      const error = new RangeError(`${key} is not a valid Brotli parameter`);
      throw Object.assign(error, { code: 'ERR_BROTLI_INVALID_PARAM' });
    }
    if (key === largeWindow && value) throw new RangeError("a peer cannot use Brotli's large window");
  }
  return params;
}
