/**
 * Keeps a note of each call that has used a grant and has no receipt yet. `docs/internals/ledger-format.md` specifies the file.
 *
 * Notes are not in the chain, so that they can be removed. They belong to the last segment: a noted call's receipt
 * is in that segment or nowhere. A note becomes a signed receipt, so it is trusted only with a MAC made from the key.
 * @module
 */
import { createHmac, hkdfSync, timingSafeEqual, type KeyObject } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Receipt } from '../../../shared/receipt.js';
import { showFile } from '../../support/documents/problems.js';
import { flushFolder, replaceFile } from '../../support/files/write-file.js';
import { emitWarning } from '../../support/process-warning.js';
import { AppendFile, inodeOf } from './append-file.js';
import { readIfPresent } from './attachments.js';
import { HASH_BYTES, hashOf } from './format.js';
import type { Layout } from './layout.js';
import { receiptsIn } from './reader.js';
import type { Segment } from './segment.js';

const NOTES_VERSION = 1;
const MAC_LENGTH = HASH_BYTES * 2;
const SPACE = 0x20;

/** The JSON of each note's receipt, by the call's id. */
export type Notes = ReadonlyMap<string, string>;

/** The notes of one segment. Its MAC key differs from that of any other segment or ledger. */
class NotesFile {
  readonly path: string;
  readonly #macKey: Buffer;

  constructor(layout: Layout, key: KeyObject, ledger: string, first: number) {
    const seed = Buffer.from(key.export({ format: 'jwk' }).d!, 'base64url');
    const purpose = `peerward notes ${NOTES_VERSION}\n${ledger}\n${first}\n`;
    this.path = layout.notesFile(first);
    this.#macKey = Buffer.from(hkdfSync('sha256', seed, '', purpose, HASH_BYTES));
  }

  linesOf(notes: Notes): Buffer {
    let lines = '';
    for (const json of notes.values()) lines += `${this.#macOf(json)} ${json}\n`;
    return Buffer.from(lines);
  }

  /** A last line with no line feed is a write that was cut off, and is no damage. */
  parse(bytes: Buffer): { notes: Map<string, string>; isDamaged: boolean } {
    const notes = new Map<string, string>();
    let isDamaged = false;
    let start = 0;
    for (let end = bytes.indexOf('\n'); end !== -1; end = bytes.indexOf('\n', start)) {
      const json = this.#jsonIn(bytes.subarray(start, end));
      if (json === undefined) isDamaged = true;
      else notes.set((JSON.parse(json) as Receipt).id, json);
      start = end + 1;
    }
    return { notes, isDamaged };
  }

  #jsonIn(line: Buffer): string | undefined {
    if (line[MAC_LENGTH] !== SPACE) return undefined;
    const json = line.subarray(MAC_LENGTH + 1);
    const isAuthentic = timingSafeEqual(line.subarray(0, MAC_LENGTH), Buffer.from(this.#macOf(json)));
    return isAuthentic ? json.toString() : undefined;
  }

  #macOf(json: string | Buffer): string {
    return createHmac('sha256', this.#macKey).update(json).digest('hex');
  }
}

export class NoteStore {
  readonly #layout: Layout;
  readonly #fileFor: (first: number) => NotesFile;
  #file: NotesFile;
  /** Those whose calls have no receipt on disk. */
  #unfinished = new Map<string, string>();
  /** Set while the file is known to hold every unfinished note, and to end with a whole line. */
  #output: { file: AppendFile; inode: bigint | undefined } | undefined;

  private constructor(layout: Layout, key: KeyObject, { checkpoint, before }: Segment) {
    this.#layout = layout;
    this.#fileFor = (first) => new NotesFile(layout, key, checkpoint.ledger, first);
    this.#file = this.#fileFor(before + 1);
  }

  /** Reads the notes of the ledger's last segment. */
  static async open(layout: Layout, key: KeyObject, last: Segment): Promise<NoteStore> {
    const store = new NoteStore(layout, key, last);
    await store.#read(last);
    // A writer that died while it changed segments left the notes in two files.
    for (const path of await layout.allNotesFiles()) if (path !== store.#file.path) await rm(path);
    return store;
  }

  get unfinished(): Notes {
    return this.#unfinished;
  }

  /** Resolves when the notes are on disk. After a failure, it may be called again with the same ones. */
  async add(notes: Notes): Promise<void> {
    if (notes.size === 0) return;
    for (const [id, json] of notes) this.#unfinished.set(id, json);
    const { path } = this.#file;
    try {
      if (this.#output && this.#output.inode === inodeOf(path)) {
        await this.#output.file.append(this.#file.linesOf(notes));
        return;
      }
      await this.#closeOutput();
      await this.#writeWhole(this.#file);
      this.#output = { file: new AppendFile(path), inode: inodeOf(path) };
    } catch (error) {
      await this.#closeOutput();
      throw error;
    }
  }

  /** The receipts of these calls are on disk. */
  finish(ids: readonly string[]): void {
    for (const id of ids) this.#unfinished.delete(id);
  }

  /** Copies the unfinished notes before the segment is started, so that they are with whichever segment is last. */
  async moveTo(first: number, startSegment: () => Promise<void>): Promise<void> {
    const [old, next] = [this.#file, this.#fileFor(first)];
    await this.#closeOutput();
    if (this.#unfinished.size > 0) await this.#writeWhole(next);
    await startSegment();
    this.#file = next;
    await rm(old.path, { force: true });
  }

  async close(): Promise<void> {
    await this.#closeOutput();
    if (this.#unfinished.size === 0) await rm(this.#file.path, { force: true });
  }

  async #read(last: Segment): Promise<void> {
    const bytes = await readIfPresent(this.#file.path);
    if (!bytes) return;
    const { notes, isDamaged } = this.#file.parse(bytes);
    for (const [{ id }] of receiptsIn(last)) notes.delete(id);
    this.#unfinished = notes;
    if (!isDamaged) return;
    const kept = join(
      this.#layout.torn,
      `${basename(this.#file.path)}-${hashOf(bytes).toString('hex', 0, 4)}`,
    );
    await replaceFile(kept, bytes);
    emitWarning(`the ledger had damaged or forged notes, which get no receipt; see ${showFile(kept)}`);
  }

  async #writeWhole(file: NotesFile): Promise<void> {
    await replaceFile(file.path, file.linesOf(this.#unfinished));
    // The folder of notes may be new.
    await flushFolder(this.#layout.folder);
  }

  async #closeOutput(): Promise<void> {
    const output = this.#output;
    this.#output = undefined;
    await output?.file.close();
  }
}
