/**
 * The one bound on text that explains a failure. Also runs inside the sandbox, so it uses no Node API.
 * @module
 */

/** Longest reason, in UTF-8 bytes: a reason may quote untrusted text, and ends up in logs. */
export const MAX_REASON_BYTES = 256;

export const TRUNCATION_MARK = ' (truncated)';

/** What stands in the place of a secret. */
export const REDACTED = '[REDACTED]';

function utf8Size(codePoint: number): number {
  if (codePoint < 0x80) return 1;
  if (codePoint < 0x800) return 2;
  return codePoint < 0x10000 ? 3 : 4;
}

/** The longest start of `text` that ends on a character boundary and fits in `maxBytes` of UTF-8. */
export function utf8Prefix(text: string, maxBytes: number): string {
  let bytes = 0;
  let end = 0;
  for (const character of text) {
    bytes += utf8Size(character.codePointAt(0) ?? 0);
    if (bytes > maxBytes) break;
    end += character.length;
  }
  return text.slice(0, end);
}

/** Returns `text` if it fits in `maxBytes`, and otherwise its start with a mark, within the same size. */
export function boundReason(text: string, maxBytes: number = MAX_REASON_BYTES): string {
  if (utf8Prefix(text, maxBytes).length === text.length) return text;
  return utf8Prefix(text, maxBytes - TRUNCATION_MARK.length) + TRUNCATION_MARK;
}
