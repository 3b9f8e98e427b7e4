/**
 * What a peer's `fetch` and the fetch grant say to each other: one request, and its answer.
 * @module
 */

export type HeaderPair = [name: string, value: string];

export const REDIRECT_MODES = ['follow', 'error', 'manual'] as const;

export const REDIRECT_STATUSES: readonly number[] = [301, 302, 303, 307, 308];

export const BODILESS_STATUSES: readonly number[] = [101, 103, 204, 205, 304];

/** The shape of a method, and of a header's name. */
export const HTTP_TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

export interface FetchRequest {
  url: string;
  method?: string | undefined;
  headers?: HeaderPair[] | undefined;
  body?: string | Uint8Array | undefined;
  redirect?: (typeof REDIRECT_MODES)[number] | undefined;
  /** Allows the answer's body to be a stream. The global `fetch` sets it. */
  stream?: boolean | undefined;
}

export interface FetchAnswer<Body = Uint8Array> {
  /** After redirects. */
  url: string;
  redirected: boolean;
  status: number;
  statusText: string;
  headers: HeaderPair[];
  /** After decompression. */
  body: Body;
}
