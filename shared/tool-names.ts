/**
 * How a tool's name is written as a grant's. A dot separates groups in a grant's name, so a dot in a tool's own name
 * is written with a percent sign, as in a URL.
 * @module
 */

/** `key` is one step of a tool's path: the name of a group, or of the tool in its group. */
export function escapeToolKey(key: string): string {
  return key.replaceAll('%', '%25').replaceAll('.', '%2E');
}

export function unescapeToolKey(escaped: string): string {
  return escaped.replaceAll('%2E', '.').replaceAll('%25', '%');
}
