/**
 * Writes untrusted text into TypeScript so that it stays text. Nothing here can end a comment, a string, a line, or the
 * Markdown fence around the declarations.
 * @module
 */

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

/** Line breaks and control characters, and the invisible ones that can reorder or hide text. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

function escapeUnits(text: string): string {
  return text
    .split('')
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .join('');
}

/** The comment with a space after it, or nothing for no text. */
export function comment(text: string): string {
  const line = text.replace(/\s+/g, ' ').replace(UNPRINTABLE, '').trim();
  const safe = line.replaceAll('*/', '*\\/').replace(/`{3,}/g, '`');
  return safe === '' ? '' : `/** ${safe} */ `;
}

export function literal(value: unknown): string {
  return (JSON.stringify(value) ?? 'undefined')
    .replace(UNPRINTABLE, escapeUnits)
    .replaceAll('`', escapeUnits);
}

/** In a type, `new(…)` would declare a constructor. */
export function propertyKey(key: string): string {
  return IDENTIFIER.test(key) && key !== 'new' ? key : literal(key);
}

/** How a script writes a tool's path after `tools`, without a first dot. */
export function memberPath(path: string[]): string {
  const steps = path.map((key) => (IDENTIFIER.test(key) ? `.${key}` : `[${literal(key)}]`));
  return steps.join('').replace(/^\./, '');
}
