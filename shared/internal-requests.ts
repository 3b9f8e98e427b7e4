/**
 * Requests with which the sandbox works a call's streams. They travel as the requests of grants do, so they are numbered,
 * logged and replayed in the same way. They do not count as uses of grants, and no receipt lists them.
 * @module
 */

/** These start a request's name. No grant's name can start with a dot. */
const ASKS = '.?';
const TELLS = '.!';

export function isInternal(name: string): boolean {
  return name.startsWith(ASKS) || name.startsWith(TELLS);
}

export function getsNoAnswer(name: string): boolean {
  return name.startsWith(TELLS);
}

export const StreamRequest = {
  /** With a stream's number. The answer is a `BatchHeader` as one line of JSON, and then the chunks' texts. */
  read: `${ASKS}read`,
  /** With a stream's number. The peer wants no more of it. */
  cancel: `${TELLS}cancel`,
  /** With the text of a value that the operation has yielded. */
  yield: `${TELLS}yield`,
  /** The answer comes when the caller has room, and says how many more values may be yielded. */
  room: `${ASKS}room`,
} as const;

export interface BatchHeader {
  lengths: number[];
  /** No chunk holds bytes, or anything else that JSON cannot read by itself. */
  isPlain: boolean;
  isLast: boolean;
}

/** How many values an operation may yield before it first asks for room. */
export const FIRST_WINDOW = 4;

/** A stream runs ahead of its reader by at most about twice this many chunks, or characters, whichever is less. */
export const MAX_WINDOW = 256;
export const WINDOW_LENGTH = 256 * 1024;

/** A token for a stream is one of these, and then the stream's number. */
export const StreamToken = { iterable: 'iterable ', readable: 'readable ' } as const;
