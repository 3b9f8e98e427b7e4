let lastUnixMs = NaN;
let lastText = '';

/** ISO 8601. Calls come many to the millisecond, so the last answer is kept. */
export function isoTime(unixMs: number): string {
  if (unixMs !== lastUnixMs) lastText = new Date((lastUnixMs = unixMs)).toISOString();
  return lastText;
}

/** To the microsecond. */
export function roundMs(ms: number): number {
  return Math.round(ms * 1000) / 1000;
}
