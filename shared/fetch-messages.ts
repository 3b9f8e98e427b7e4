/**
 * What a peer's `fetch` and the fetch grant say to each other: one request, and its whole answer.
 * @module
 */

export type HeaderPair = [name: string, value: string];

export const REDIRECT_MODES = ['follow', 'error', 'manual'] as const;

export const REDIRECT_STATUSES: readonly number[] = [301, 302, 303, 307, 308];

/** The shape of a method, and of a header's name. */
export const HTTP_TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

export interface FetchRequest {
  url: string;
  method?: string | undefined;
  headers?: HeaderPair[] | undefined;
  body?: string | Uint8Array | undefined;
  redirect?: (typeof REDIRECT_MODES)[number] | undefined;
}

export interface FetchAnswer {
  /** After redirects. */
  url: string;
  redirected: boolean;
  status: number;
  statusText: string;
  headers: HeaderPair[];
  /** After decompression. */
  body: Uint8Array;
}
