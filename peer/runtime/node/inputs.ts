/**
 * Checks the arguments of the bridged functions behind Node's modules, which the peer chose.
 * @module
 */

/** `subject` names the function in the error. */
export function boundedText(value: unknown, maxLength: number, subject: string): string {
  if (typeof value !== 'string') throw new TypeError(`${subject} takes a string`);
  if (value.length > maxLength) {
    throw new RangeError(
      `${subject} takes at most ${maxLength.toLocaleString('en-US')} characters in a peer`,
    );
  }
  return value;
}
