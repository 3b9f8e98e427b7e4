/**
 * A quick look at the segments before the last one, which opening a ledger does not read whole.
 * @module
 */
import { open } from 'node:fs/promises';
import { CHECKPOINT_BYTES, Head, Kind, numberAt } from './format.js';
import { receiptsBefore } from './reader.js';

/** Each holds a file descriptor. */
const FILES_AT_ONCE = 16;

/** The count in the checkpoint that ends a segment, or nothing if it does not end in one. */
async function closingCountOf(file: string): Promise<number | undefined> {
  await using handle = await open(file);
  const { size } = await handle.stat();
  if (size < CHECKPOINT_BYTES) return undefined;
  const { buffer } = await handle.read(Buffer.alloc(Head.end), 0, Head.end, size - CHECKPOINT_BYTES);
  return buffer.readUInt32BE(Head.kind) === Kind.checkpoint ? numberAt(buffer, Head.number) : undefined;
}

/** The first segment that does not begin where the one before it ends: that one was removed, or lost its end. */
export async function findSegmentAfterGap(files: readonly string[]): Promise<string | undefined> {
  const earlier = files.slice(0, -1);
  const counts: (number | undefined)[] = [0];
  while (earlier.length > 0) {
    const batch = earlier.splice(0, FILES_AT_ONCE);
    counts.push(...(await Promise.all(batch.map((file) => closingCountOf(file).catch(() => undefined)))));
  }
  return files.find((file, index) => receiptsBefore(file) !== counts[index]);
}
