/**
 * Says whether JSON text is quick to parse. The time depends far more on the number of values than on the length.
 * @module
 */

const [QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = [...'"\\,[{'].map((character) => character.charCodeAt(0));

/** Counts the commas and opening brackets outside strings, which is about the number of values. */
export function hasMoreValuesThan(json: string, limit: number): boolean {
  if (json.length <= limit) return false;
  let values = 0;
  let isInString = false;
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === BACKSLASH) at++;
    else if (code === QUOTE) isInString = !isInString;
    else if (!isInString && (code === COMMA || code === BRACKET || code === BRACE)) values++;
  }
  return values > limit;
}
