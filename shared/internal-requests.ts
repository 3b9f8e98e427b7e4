/**
 * Requests with which the sandbox works a call's streams and callbacks. They travel as the requests of grants do, so they are numbered,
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

export const CallbackRequest = {
  /**
   * With the number of a use that has callbacks. The answer has a line for each invocation: its number, the callback's,
   * and the text of its arguments, with spaces between. An empty answer says that the use has ended.
   */
  invocations: `${ASKS}invocations`,
  /** It is answered at once. By then the peer's pending jobs have all run. */
  pause: `${ASKS}pause`,
  /** An invocation's number follows this in the name. With the text of the callback's result. */
  returned: `${TELLS}returned `,
  /** The same, with a `ThrownDetail` as JSON text. */
  threw: `${TELLS}threw `,
} as const;

export function isAboutCallbacks(name: string): boolean {
  const { invocations, pause, returned, threw } = CallbackRequest;
  return name === invocations || name === pause || name.startsWith(returned) || name.startsWith(threw);
}

/** Its token goes on with the callback's place among those of its use. */
export const CALLBACK_TOKEN = 'callback ';

/** Its token goes on with the handle's number, a space, and the name under which the method is used. */
export const METHOD_TOKEN = 'method ';

/** In the arguments of one use. The host makes a function for each. */
export const MAX_CALLBACKS = 1000;
