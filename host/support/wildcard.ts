/**
 * Matches whole texts against a pattern in which `*` is any text.
 * @module
 */

/** The earliest place for each piece is always the best, so nothing is tried twice. */
export function matcherOf(pattern: string): (text: string) => boolean {
  const [first = '', ...pieces] = pattern.split('*');
  const last = pieces.pop();
  if (last === undefined) return (text) => text === first;
  return (text) => {
    if (!text.startsWith(first) || !text.endsWith(last)) return false;
    let reached = first.length;
    for (const piece of pieces) {
      const at = text.indexOf(piece, reached);
      if (at === -1) return false;
      reached = at + piece.length;
    }
    return reached <= text.length - last.length;
  };
}
