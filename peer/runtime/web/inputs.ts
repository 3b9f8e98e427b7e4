/**
 * Checks the arguments of the web's bridged functions, which the peer chose.
 * @module
 */

export function textOf(input: unknown, maxLength: number, subject: string): string {
  if (typeof input !== 'string') throw new TypeError(`${subject} must be a string`);
  if (input.length > maxLength) {
    throw new RangeError(`${subject} may have at most ${maxLength} characters in a peer`);
  }
  return input;
}

export function bytesOf(input: unknown, maxBytes: number, subject: string): Uint8Array {
  if (!(input instanceof Uint8Array)) throw new TypeError(`${subject} must be bytes`);
  if (input.length > maxBytes)
    throw new RangeError(`${subject} may have at most ${maxBytes} bytes in a peer`);
  return input;
}
