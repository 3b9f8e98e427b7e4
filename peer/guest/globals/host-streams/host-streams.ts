/**
 * The sandbox's end of a call's streams: those that the application sends, and the values that an operation yields.
 * @module
 */
import {
  FIRST_WINDOW,
  StreamRequest,
  StreamToken,
  WINDOW_LENGTH,
} from '../../../../shared/internal-requests.js';
import type { Install } from '../../lazy-modules/scope.js';
import type { HostLink, HostStreamsModule, ValueChannel } from '../../host-link.js';
import { load, setScope } from '../web-idl/neighbours.js';
import { HostStream } from './host-stream.js';

function streamFor(token: string, link: HostLink, channel: ValueChannel): object | undefined {
  const kind = [StreamToken.iterable, StreamToken.readable].find((start) => token.startsWith(start));
  if (kind === undefined) return undefined;
  const stream = new HostStream(token.slice(kind.length), link, channel);
  return kind === StreamToken.iterable ? stream : load('web-streams').ReadableStream.from(stream);
}

/** An array or a string is a value, though it can be iterated. A generator is a stream. */
function iteratorOf(result: unknown): AsyncIterator<unknown> | Iterator<unknown> | undefined {
  const members = Object(result) as Partial<AsyncIterable<unknown> & Iterable<unknown> & Iterator<unknown>>;
  const iterator = members[Symbol.asyncIterator]?.();
  return iterator ?? (typeof members.next === 'function' ? members[Symbol.iterator]?.() : undefined);
}

async function sendYielded(pending: unknown, link: HostLink, channel: ValueChannel): Promise<unknown> {
  const result: unknown = await pending;
  const iterator = iteratorOf(result);
  if (!iterator) return result;
  let room = FIRST_WINDOW;
  let length = 0;
  for (;;) {
    const step = await iterator.next();
    if (step.done) return step.value;
    length += channel.tell(StreamRequest.yield, step.value, 'a yielded value');
    if (--room > 0 && length < WINDOW_LENGTH) continue;
    room = Number(await link.ask(StreamRequest.room, '').answer);
    length = 0;
  }
}

export const install: Install = (scope) => {
  setScope(scope);
  return { streamFor, sendYielded } satisfies HostStreamsModule;
};
