/**
 * `fetch`, `Headers` and `Response`, for both kinds of isolation. Each request is one use of the fetch grant,
 * which makes every check that matters: nothing here is trusted. Packages that offer these classes stand on
 * streams or XMLHttpRequest, and a peer has neither.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import type { FetchAnswer, FetchRequest } from '../../../../shared/fetch-messages.js';
import { takeBody } from './body.js';
import { Headers, type HeadersInit } from './headers.js';
import { defineResponse, type TextScope } from './response.js';

interface FetchScope extends TextScope {
  useFetchGrant: (request: FetchRequest, signal: AbortSignal | undefined) => Promise<unknown>;
}

interface RequestInit extends Pick<FetchRequest, 'method' | 'redirect'> {
  headers?: HeadersInit;
  body?: unknown;
  signal?: AbortSignal | null;
}

/** A grant's failure arrives as a plain `Error`, and callers know a network's failure by its class. */
function rethrowInClass(error: Error): never {
  if (error.name === 'TypeError') Object.setPrototypeOf(error, TypeError.prototype);
  throw error;
}

function unlessAborted(answer: Promise<unknown>, signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason as Error);
    void answer.then(resolve, reject).then(() => signal.removeEventListener('abort', onAbort));
    signal.addEventListener('abort', onAbort);
  });
}

export function fetchGlobals(scope: FetchScope): Record<string, unknown> {
  const { Response, responseTo } = defineResponse(scope);

  async function fetch(resource: string | URL, init?: RequestInit | null): Promise<object> {
    const { method, redirect, signal } = init ?? {};
    signal?.throwIfAborted();
    const headers = new Headers(init?.headers);
    const body = takeBody(init?.body, headers);
    const answer = scope
      .useFetchGrant(
        { url: String(resource), method, headers: [...headers], body, redirect },
        signal ?? undefined,
      )
      .catch(rethrowInClass);
    return responseTo((await (signal ? unlessAborted(answer, signal) : answer)) as FetchAnswer);
  }

  return { fetch, Headers, Response };
}

export const install: Install = ({ useFetchGrant }) =>
  fetchGlobals({ useFetchGrant, TextEncoder, TextDecoder });
