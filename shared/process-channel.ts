/**
 * What a host and a peer's process say to each other over the child's standard input and output.
 *
 * A frame is its length and then some texts, each after its own length. The first text is a message as JSON.
 * The others are its payloads, which are JSON already and so are not escaped again.
 * @module
 */
import { Buffer } from 'node:buffer';
import type { Command, Delivery, Fault, PeerSpec, RunEvent } from './worker-messages.js';

/** The argument that makes a child report on its guards and exit. */
export const PROBE_ARGUMENT = 'probe';

/** The folder, beside the file that a child starts from, that holds the rest of its code. */
export const PROCESS_FOLDER = 'process';

/** Stands for the paths of a child's own files in stack frames. */
export const WORKER_FILE_NAME = 'peerward';

/** What a probe may read besides its own code. */
export const OWN_STATUS = '/proc/self/status';
export const OWN_NETWORK = '/proc/self/ns/net';

/** What a child writes to standard error before it exits because an allocation failed. */
export const MEMORY_REFUSED = 'peerward: out of memory';

export interface ProbeReport {
  isFileRefused: boolean;
  isMemoryRefused: boolean;
  /** Linux only: what the process counts against `RLIMIT_DATA` before any peer is in it. */
  dataKib?: number | undefined;
  /** Linux only: the name of its network namespace. */
  networkNamespace?: string | undefined;
}

export type HostMessage =
  /** The first message. With `rebuilds`, the child runs the top level from its record before it is ready. */
  | { type: 'define'; spec: PeerSpec; rebuilds: boolean }
  | Exclude<Command, { type: 'load' }>
  | { type: 'load'; run: number; now: number }
  | { type: 'drop'; run: number };

export type ChildMessage =
  | Exclude<RunEvent, { type: 'running' | 'lost' }>
  | { type: 'ready' }
  /** The oldest command's turn starts now. See `announcesTurn`. */
  | { type: 'began' }
  /** The child has no command, and starts or ends running the top level for the next call. */
  | { type: 'preparing' }
  | { type: 'prepared' }
  /** The oldest command, a new call, will not be started. Waiting calls hold too much memory, until one of them ends. */
  | { type: 'deferred' }
  /** The next `count` commands will not be started. */
  | { type: 'returned'; count: number }
  /** The run is past a limit, though the turn goes on. */
  | { type: 'stopped'; run: number; cpuMs: number; fault: Fault };

/**
 * Whether the child says when this command's turn begins. Before that it may be running the top level for a fresh
 * state, which is not the call's own time.
 */
export function announcesTurn({ sharesState }: PeerSpec, { type }: Pick<Command, 'type'>): boolean {
  return !sharesState && type !== 'load';
}

const LENGTH_BYTES = 4;

const PAYLOAD_FIELDS = new Map([
  ['call', 'input'],
  ['grant', 'input'],
  ['answered', 'output'],
]);

function textsOf(message: HostMessage | ChildMessage): string[] {
  if (message.type === 'resume') {
    const values = message.deliveries.flatMap((each) => (each.kind === 'answer' ? each.value : []));
    const deliveries = message.deliveries.map((each) => ({ ...each, value: undefined }));
    return [JSON.stringify({ ...message, deliveries }), ...values];
  }
  const field = PAYLOAD_FIELDS.get(message.type);
  if (field === undefined) return [JSON.stringify(message)];
  const payload = (message as Record<string, unknown>)[field] as string;
  return [JSON.stringify({ ...message, [field]: undefined }), payload];
}

export function encodeFrame(message: HostMessage | ChildMessage): Buffer {
  const texts = textsOf(message);
  const size = texts.reduce((sum, text) => sum + LENGTH_BYTES + Buffer.byteLength(text), 0);
  const frame = Buffer.allocUnsafe(LENGTH_BYTES + size);
  let offset = frame.writeUInt32LE(size);
  for (const text of texts) {
    const written = frame.write(text, offset + LENGTH_BYTES);
    offset = frame.writeUInt32LE(written, offset) + written;
  }
  return frame;
}

/** Throws unless the body is well framed. What the message holds is for the receiver to check. */
function decodeBody(body: Buffer): Record<string, unknown> {
  let offset = 0;
  function nextText(): string {
    const start = offset + LENGTH_BYTES;
    offset = start + body.readUInt32LE(offset);
    if (offset > body.length) throw new RangeError('a text runs past its frame');
    return body.toString('utf8', start, offset);
  }

  const message = JSON.parse(nextText()) as Record<string, unknown>;
  const field = PAYLOAD_FIELDS.get(message.type as string);
  if (field !== undefined) message[field] = nextText();
  for (const delivery of message.type === 'resume' ? (message.deliveries as Delivery[]) : []) {
    if (delivery.kind === 'answer') delivery.value = nextText();
  }
  if (offset !== body.length) throw new RangeError('a frame has bytes left over');
  return message;
}

export class FrameReader {
  /** Longest frame. A longer one is refused by its first four bytes. */
  maxBytes: number;
  #chunks: Buffer[] = [];
  #held = 0;
  /** How many bytes must be held before there is anything to read. */
  #needed = LENGTH_BYTES;

  constructor(maxBytes: number) {
    this.maxBytes = maxBytes;
  }

  /** Gives the messages that `chunk` completes. After a throw the reader is of no more use. */
  *read(chunk: Buffer): Generator<Record<string, unknown>> {
    this.#chunks.push(chunk);
    if ((this.#held += chunk.length) < this.#needed) return;
    const bytes = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    let offset = 0;
    this.#needed = LENGTH_BYTES;
    while (bytes.length - offset >= LENGTH_BYTES) {
      const size = bytes.readUInt32LE(offset);
      if (size > this.maxBytes) throw new RangeError('a frame is too long');
      const end = offset + LENGTH_BYTES + size;
      if (end > bytes.length) {
        this.#needed = end - offset;
        break;
      }
      yield decodeBody(bytes.subarray(offset + LENGTH_BYTES, end));
      offset = end;
    }
    this.#held = bytes.length - offset;
    this.#chunks = this.#held === 0 ? [] : [bytes.subarray(offset)];
  }
}
