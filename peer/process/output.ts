/**
 * All that the process says. Each write blocks until it is out, so that nothing is lost if the peer then
 * spins or is killed, and nothing piles up if the host is slow.
 * @module
 */
import { writeSync } from 'node:fs';
import { encodeFrame, MEMORY_REFUSED, type ChildMessage } from '../../shared/process-channel.js';

const STDOUT = 1;
const STDERR = 2;

export function writeOut(bytes: Uint8Array): void {
  for (let offset = 0; offset < bytes.length;) offset += writeSync(STDOUT, bytes, offset);
}

export function send(message: ChildMessage): void {
  writeOut(encodeFrame(message));
}

export function die(reason: string): never {
  writeSync(STDERR, reason);
  process.exit(1);
}

/** Ends the process the way V8 does when its heap is full, so that the peer cannot catch it. */
export function dieOfMemory(): never {
  die(MEMORY_REFUSED);
}
