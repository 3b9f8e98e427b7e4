/**
 * The name under which a use of a grant travels. It also says which handle is used, and from inside which invocation
 * of a callback. Both are numbered from 1 within their call, so a name can reach nothing of another call's.
 * @module
 */

export interface UseName {
  /** A grant's name. For a handle it is that of the grant that it came from, and then the method's. */
  name: string;
  /** 0 for none. */
  handle: number;
  /** 0 for none. */
  invocation: number;
}

/** No grant's name has two dots in a row. */
const NUMBERS = /\.\.(\d{1,9})\.(\d{1,9})$/;

export function writeUseName(name: string, handle: number, invocation: number): string {
  return handle === 0 && invocation === 0 ? name : `${name}..${handle}.${invocation}`;
}

export function readUseName(text: string): UseName {
  const found = NUMBERS.exec(text);
  if (!found) return { name: text, handle: 0, invocation: 0 };
  return { name: text.slice(0, found.index), handle: Number(found[1]), invocation: Number(found[2]) };
}
