/**
 * `fetch`. Each request is one use of the fetch grant, which makes every check that matters: nothing here is trusted.
 * A replay compares the text of each request, so an option that the peer left out stays out.
 * @module
 */
import type { FetchAnswer, FetchRequest } from '../../../../shared/fetch-messages.js';
import type { HostStream } from '../host-streams/host-stream.js';
import { scope } from '../web-idl/neighbours.js';
import { Arriving, bodyFrom, type Body } from './body.js';
import { Headers, pairsOf } from './headers.js';
import { Request, requestStateOf, type RequestInit, type RequestState } from './request.js';
import { responseTo, type Response } from './response.js';

interface Outgoing extends Pick<RequestState, 'url' | 'headers' | 'signal'> {
  method: string | undefined;
  redirect: string | undefined;
  body: Body | undefined;
}

/** A grant's failure arrives as a plain `Error`, and callers know a network's failure by its class. */
function rethrowInClass(error: Error): never {
  if (error.name === 'TypeError') Object.setPrototypeOf(error, TypeError.prototype);
  throw error;
}

function unlessAborted<Value>(pending: Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
  if (!signal) return pending;
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason as Error);
    void pending.then(resolve, reject).then(() => signal.removeEventListener('abort', onAbort));
    signal.addEventListener('abort', onAbort);
  });
}

/** The host's bodies up to about this length arrive whether or not they are read, which frees their connections. */
const READ_AHEAD_LENGTH = 1024 * 1024;

function arrivingFrom(stream: HostStream, signal: AbortSignal | undefined): Arriving {
  const cancel = (): Promise<IteratorResult<Uint8Array>> => {
    signal?.removeEventListener('abort', onAbort);
    return stream.return() as Promise<IteratorResult<Uint8Array>>;
  };
  const onAbort = (): void => void cancel();
  async function next(): Promise<IteratorResult<Uint8Array>> {
    const step = await stream.next().catch(rethrowInClass);
    if (signal?.aborted) throw signal.reason;
    if (step.done) signal?.removeEventListener('abort', onAbort);
    return step as IteratorResult<Uint8Array>;
  }
  if (signal?.aborted) onAbort();
  else signal?.addEventListener('abort', onAbort);
  stream.readAhead(READ_AHEAD_LENGTH);
  return new Arriving({ next, return: cancel });
}

function outgoingOf(resource: unknown, init: RequestInit): Outgoing {
  if (requestStateOf(resource)) {
    const state = requestStateOf(new Request(resource, init)) as RequestState;
    return { ...state, redirect: state.settings.redirect };
  }
  const { method, redirect, signal } = init;
  const headers = new Headers(init.headers);
  const body = bodyFrom(init.body, headers);
  return { url: String(resource), method, headers, body, redirect, signal: signal ?? undefined };
}

export async function fetch(resource: unknown, init?: RequestInit | null): Promise<Response> {
  const { url, method, headers, body: given, redirect, signal } = outgoingOf(resource, init ?? {});
  if (signal?.aborted) throw signal.reason;
  const content = given?.take();
  const body = content instanceof Promise ? await unlessAborted(content, signal) : content;
  const request = { url, method, headers: pairsOf(headers), body, redirect } as FetchRequest;
  const answer = scope.useFetchGrant(request, signal) as Promise<FetchAnswer<Uint8Array | HostStream>>;
  const response = answer.then(({ body: sent, ...head }) => {
    return responseTo(
      { ...head, body: sent instanceof Uint8Array ? sent : arrivingFrom(sent, signal) },
      method,
    );
  }, rethrowInClass);
  return await unlessAborted(response, signal);
}
