/**
 * The body of a request or a response. It stays as text or bytes until something asks for its stream, so that
 * reading it whole does not load the stream classes.
 * @module
 */
import type { FormData } from '../form-data/form-data.js';
import { load } from '../web-idl/neighbours.js';
import { bytesOf, isObject, joinBytes, tagOf, toText } from '../web-idl/web-idl.js';
import type { Headers } from './headers.js';

/** Clones share it, so it is never handed out. */
export type Content = string | Uint8Array;

function asBytes(content: Content): Uint8Array {
  return typeof content === 'string' ? load('text').encodeUtf8(content) : content;
}

async function readWhole(next: () => Promise<{ done?: boolean; value?: unknown }>): Promise<Uint8Array> {
  const parts: Uint8Array[] = [];
  for (let step = await next(); !step.done; step = await next()) {
    if (!(step.value instanceof Uint8Array)) throw new TypeError('Received non-Uint8Array chunk');
    parts.push(new Uint8Array(step.value));
  }
  return joinBytes(parts);
}

/** The body of a response that is still arriving. */
export class Arriving {
  constructor(readonly chunks: Required<Pick<AsyncIterator<Uint8Array>, 'next' | 'return'>>) {}
}

export class Body {
  /** Absent once it has been taken, or has become a stream. */
  #content: Content | undefined;
  #arriving: Arriving | undefined;
  #stream: ReadableStream | undefined;
  #isTaken = false;

  /** `isStreamed` says that the peer gave a stream, and not data that is all there. */
  constructor(
    source: Content | Arriving | ReadableStream,
    readonly isStreamed = false,
  ) {
    if (typeof source === 'string' || source instanceof Uint8Array) this.#content = source;
    else if (source instanceof Arriving) this.#arriving = source;
    else this.#stream = source;
  }

  get stream(): ReadableStream {
    if (this.#stream) return this.#stream;
    const { streamOfBytes, streamOfChunks } = load('web-streams');
    this.#stream = this.#arriving
      ? streamOfChunks(this.#arriving.chunks)
      : streamOfBytes(asBytes(this.#content ?? ''));
    this.#content = this.#arriving = undefined;
    if (this.#isTaken) this.#stream.getReader();
    return this.#stream;
  }

  get isUsed(): boolean {
    return this.#isTaken || (this.#stream !== undefined && load('web-streams').isDisturbed(this.#stream));
  }

  checkUsable(): void {
    if (this.isUsed || this.#stream?.locked)
      throw new TypeError('Body is unusable: Body has already been read');
  }

  /** Gives the content at once, unless it has to be read from a stream. */
  take(): Content | Promise<Uint8Array> {
    this.checkUsable();
    const content = this.#content;
    const arriving = this.#arriving;
    this.#content = this.#arriving = undefined;
    this.#isTaken = true;
    if (content !== undefined) return content;
    if (arriving) return readWhole(arriving.chunks.next);
    const reader = (this.#stream as ReadableStream).getReader();
    return readWhole(() => reader.read());
  }

  clone(): Body {
    this.checkUsable();
    if (this.#content !== undefined) return new Body(this.#content);
    const [kept, given] = this.stream.tee();
    this.#stream = kept;
    return new Body(given, this.isStreamed);
  }

  /** Gives the content to a new body, and counts as used. */
  move(): Body {
    if (!this.#stream && !this.#arriving) return new Body(this.take() as Content);
    this.checkUsable();
    const { stream } = this;
    this.#isTaken = true;
    return new Body(stream.pipeThrough(new (load('web-streams').TransformStream)()), this.isStreamed);
  }
}

async function* chunksOf(source: AsyncIterable<unknown>): AsyncGenerator<unknown> {
  for await (const chunk of source)
    yield typeof chunk === 'string' ? asBytes(chunk) : (bytesOf(chunk) ?? chunk);
}

function streamedBody(source: AsyncIterable<unknown>): Body {
  const { ReadableStream, isDisturbed } = load('web-streams');
  if (!(source instanceof ReadableStream)) return new Body(ReadableStream.from(chunksOf(source)), true);
  if (source.locked || isDisturbed(source)) {
    throw new TypeError('Response body object should not be disturbed or locked');
  }
  return new Body(source, true);
}

/** A package's own class is read through its public methods. */
function blobBody(blob: Blob): Body {
  return new Body(
    load('blob').bytesOfBlob(blob) ?? streamedBody(blob.stream() as AsyncIterable<unknown>).stream,
  );
}

/** Classes are known by their tags, since naming one would load it. */
function extract(given: unknown): [body: Body, type?: string] {
  const bytes = bytesOf(given);
  if (bytes) return [new Body(bytes.slice())];
  const tag = tagOf(given);
  if (tag === 'Blob' || tag === 'File') return [blobBody(given as Blob), (given as Blob).type];
  if (tag === 'FormData' && Symbol.iterator in (given as object)) {
    const written = load('form-data').writeMultipart(given as FormData);
    return [new Body(written.bytes), written.type];
  }
  if (isObject(given) && Symbol.asyncIterator in given)
    return [streamedBody(given as AsyncIterable<unknown>)];
  const type = tag === 'URLSearchParams' ? 'application/x-www-form-urlencoded' : 'text/plain';
  return [new Body(toText(given)), `${type};charset=UTF-8`];
}

/** A copy of what a request or a response was given as its body. Adds the type that it implies to `headers`. */
export function bodyFrom(given: unknown, headers: Headers): Body | undefined {
  if (given === undefined || given === null) return undefined;
  const [body, type] = extract(given);
  if (type && !headers.has('content-type')) headers.set('content-type', type);
  return body;
}

/** What requests and responses have in common. */
export interface Message {
  headers: Headers;
  body: Body | undefined;
}

/** A content type as the MIME standard writes it: with no space before a parameter, and no needless quotes. */
function normalType(type: string | null): string {
  return (type ?? '').replace(/\s*;\s*/g, ';').replace(/="([\w!#$%&'*+.^`|~-]+)"/g, '=$1');
}

/** Gives `Request` or `Response` the members that read its body. */
export function defineBodyMembers<Owner extends object>(
  Class: { prototype: Owner },
  messageOf: (owner: Owner) => Message,
): void {
  const read = async (owner: Owner): Promise<Uint8Array> =>
    asBytes(await (messageOf(owner).body?.take() ?? ''));
  const readText = async (owner: Owner): Promise<string> => load('text').decodeUtf8(await read(owner));
  const typeOf = (owner: Owner): string | null => messageOf(owner).headers.get('content-type');

  const members: ThisType<Owner> & object = {
    get body(): ReadableStream | null {
      return messageOf(this).body?.stream ?? null;
    },
    get bodyUsed(): boolean {
      return messageOf(this).body?.isUsed ?? false;
    },
    async bytes(): Promise<Uint8Array> {
      return (await read(this)).slice();
    },
    async arrayBuffer(): Promise<ArrayBuffer> {
      return (await read(this)).slice().buffer;
    },
    text(): Promise<string> {
      return readText(this);
    },
    async json(): Promise<unknown> {
      return JSON.parse(await readText(this)) as unknown;
    },
    async blob(): Promise<object> {
      return new (load('blob').Blob)([await read(this)], { type: normalType(typeOf(this)) });
    },
    async formData(): Promise<FormData> {
      return load('form-data').readForm(await read(this), typeOf(this) ?? '');
    },
  };
  Object.defineProperties(Class.prototype, Object.getOwnPropertyDescriptors(members));
}
