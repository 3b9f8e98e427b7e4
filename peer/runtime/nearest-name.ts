/**
 * Finds the tool that a script may have meant. The script chooses the arguments, so their sizes are bounded.
 * @module
 */
import { distance } from 'fastest-levenshtein';

const MAX_NAMES = 10_000;
const MAX_NAME_LENGTH = 128;

/** Letter case and separators make no difference. */
function lettersOf(name: unknown): string {
  if (typeof name !== 'string') return '';
  return name
    .slice(0, MAX_NAME_LENGTH)
    .toLowerCase()
    .replace(/[-_. ]/g, '');
}

/** The index of the nearest name, or -1 if none is near. */
export function nearestName(name: unknown, known: unknown): number {
  const typed = lettersOf(name);
  const names = Array.isArray(known) ? known.slice(0, MAX_NAMES).map(lettersOf) : [];
  let nearest = -1;
  // Two swapped letters count as two edits.
  let least = Math.min(Math.max(2, Math.floor(typed.length / 3)), typed.length - 1) + 1;
  for (const [index, candidate] of names.entries()) {
    const edits = distance(typed, candidate);
    if (edits < least) [nearest, least] = [index, edits];
  }
  return nearest;
}
