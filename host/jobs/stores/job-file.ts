/**
 * One job's log file, which several processes read and append to without a lock.
 *
 * The system puts appended writes in one order. A writer appends a frame with the next number and reads back, to learn
 * whether its frame was the first with that number.
 * @module
 */
import { randomUUID } from 'node:crypto';
import { closeSync, constants, fdatasync, fstatSync, openSync, read, readSync, write } from 'node:fs';
import { promisify } from 'node:util';
import { ignoring } from '../../support/files/pinned-folder.js';
import { encodeFrame, type Frame, parseFrames, toBase64 } from './frames.js';
import type { JobSummary, NewJob } from './store.js';

const readAsync = promisify(read);
const writeAsync = promisify(write);
const flushAsync = promisify(fdatasync);

/** A read this small takes less time than handing it to another thread would. */
const SMALL_READ_BYTES = 64 * 1024;

/** Node refuses a single read of 2 GiB. */
const MAX_READ_BYTES = 2 ** 30;

/** Enough of a file's beginning to hold its `fileId`. An inode number would not do, since those are reused. */
const BEGINNING_BYTES = 54;

/** The number of the frame that holds a new job's records and summary. Frame 0 holds the header. */
export const FIRST_FRAME = 1;

/** The number of the frame that ends a damaged job. It leaves a gap, so every reader and writer sees damage from then on. */
const ABANDON_FRAME = Number.MAX_SAFE_INTEGER;

export interface JobHeader {
  id: string;
  instance?: string | undefined;
  /** The name of the bundle's file. */
  bundle: string;
}

interface Note {
  header?: JobHeader;
  summary?: JobSummary;
  /** The job is about to be pruned, and takes no more frames. */
  sealed?: boolean;
}

/** What a file says up to `end`. A state is never changed once it has been returned. */
export interface LogState {
  beginning: string;
  end: number;
  /** Random, so that no other file ever has it. */
  fileId: string;
  header?: JobHeader;
  summary?: JobSummary;
  /** The number of the frame that gave `summary`. */
  summaryFrame: number;
  frameCount: number;
  recordCount: number;
  isSealed: boolean;
  /** If so, the rest describes what comes before the damage. */
  isDamaged: boolean;
  /** The damaged job has been ended, and `summary` says how. */
  isAbandoned: boolean;
}

const UNREAD: LogState = {
  beginning: '',
  end: 0,
  fileId: '',
  summaryFrame: 0,
  frameCount: 0,
  recordCount: 0,
  isSealed: false,
  isDamaged: false,
  isAbandoned: false,
};

export function randomName(): string {
  return randomUUID().replaceAll('-', '');
}

function newFrame(
  number: number,
  note: Note | undefined,
  records: Uint8Array[],
  writer = randomName(),
): Frame {
  return { number, writer, note: note ? JSON.stringify(note) : '', records: records.map(toBase64) };
}

function summaryNote({ status, dueAt, endedAt }: JobSummary): Note {
  return { summary: { status, dueAt, endedAt } };
}

/** The header has a frame of its own, so that damage to a record does not hide whose file it is. */
export function encodeNewFile(fileId: string, header: JobHeader, { records, summary }: NewJob): Buffer {
  const frames = [newFrame(0, { header }, [], fileId), newFrame(FIRST_FRAME, summaryNote(summary), records)];
  return Buffer.concat(frames.map(encodeFrame));
}

function applyFrame(state: LogState, frame: Frame): void {
  state.frameCount++;
  state.recordCount += frame.records.length;
  if (frame.note === '') return;
  const { header, summary, sealed } = JSON.parse(frame.note) as Note;
  if (header) Object.assign(state, { header, fileId: frame.writer });
  if (summary) Object.assign(state, { summary, summaryFrame: frame.number });
  if (sealed) state.isSealed = true;
}

/** This frame follows the damage, where parsing stops, so it has to be searched for. */
function applyAbandonFrame(state: LogState, bytes: Buffer): void {
  const found = bytes.lastIndexOf(` ${ABANDON_FRAME} `);
  if (found === -1) return;
  const [frame] = parseFrames(bytes.subarray(bytes.lastIndexOf('\n', found))).frames;
  if (frame?.number !== ABANDON_FRAME) return;
  Object.assign(state, { summary: (JSON.parse(frame.note) as Note).summary, isAbandoned: true });
}

/** An open log file. It serves one operation, and is then closed. */
export class JobFile {
  state = UNREAD;
  readonly #descriptor: number;

  private constructor(descriptor: number) {
    this.#descriptor = descriptor;
  }

  /** Never creates the file, so that no writer can bring back a pruned job. */
  static open(path: string, access: 'read' | 'append'): JobFile | undefined {
    try {
      const flags = access === 'read' ? constants.O_RDONLY : constants.O_RDWR | constants.O_APPEND;
      return new JobFile(openSync(path, flags));
    } catch (error) {
      return ignoring('ENOENT')(error);
    }
  }

  /** Reads the file, and gives the frames that count. If `known` is a state of this file, it starts from there. */
  async load(known?: LogState): Promise<Frame[]> {
    const beginning = (await this.#read(0, BEGINNING_BYTES)).toString('latin1');
    this.state = known?.beginning === beginning ? known : { ...UNREAD, beginning };
    return this.#readNewFrames();
  }

  /** Gives false if another writer came first. Either way, `state` is then up to date. */
  append(records: Uint8Array[], summary?: JobSummary): Promise<boolean> {
    return this.#appendFrame(summary && summaryNote(summary), records);
  }

  /** As `append`. Afterwards no writer can change the job. */
  seal(): Promise<boolean> {
    return this.#appendFrame({ sealed: true }, []);
  }

  /** Stores a last summary for a job whose records cannot be read. */
  async abandon(summary: JobSummary): Promise<void> {
    await this.#appendFrame(summaryNote(summary), [], ABANDON_FRAME);
  }

  flush(): Promise<void> {
    return flushAsync(this.#descriptor);
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  async #appendFrame(
    note: Note | undefined,
    records: Uint8Array[],
    number = this.state.frameCount,
  ): Promise<boolean> {
    const frame = newFrame(number, note, records);
    const bytes = encodeFrame(frame);
    const { bytesWritten } = await writeAsync(this.#descriptor, bytes);
    // The rest cannot be written later, since another writer's frame may come between.
    if (bytesWritten < bytes.length)
      throw Object.assign(new Error('a write was cut short'), { code: 'ENOSPC' });
    const [winner] = await this.#readNewFrames();
    return winner?.writer === frame.writer;
  }

  async #readNewFrames(): Promise<Frame[]> {
    const { size } = fstatSync(this.#descriptor);
    const start = this.state.end;
    const bytes = await this.#read(start, size);
    const { frames, end, isDamaged } = parseFrames(bytes);
    const state = { ...this.state, end: start + end, isDamaged: isDamaged || size < start };
    const winners: Frame[] = [];
    for (const frame of frames) {
      if (frame.number < state.frameCount) continue;
      if (frame.number !== state.frameCount) {
        state.isDamaged = true;
        break;
      }
      applyFrame(state, frame);
      winners.push(frame);
    }
    // A file has both before it gets its name.
    if (!state.header || !state.summary) state.isDamaged = true;
    if (state.isDamaged) applyAbandonFrame(state, bytes);
    this.state = state;
    return winners;
  }

  async #read(start: number, end: number): Promise<Buffer> {
    const bytes = Buffer.allocUnsafe(Math.max(end - start, 0));
    let filled = 0;
    while (filled < bytes.length) {
      const length = Math.min(bytes.length - filled, MAX_READ_BYTES);
      const count =
        length <= SMALL_READ_BYTES
          ? readSync(this.#descriptor, bytes, filled, length, start + filled)
          : (await readAsync(this.#descriptor, bytes, filled, length, start + filled)).bytesRead;
      if (count === 0) break;
      filled += count;
    }
    return bytes.subarray(0, filled);
  }
}
