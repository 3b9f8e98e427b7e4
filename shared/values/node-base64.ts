import { Buffer } from 'node:buffer';
import type { Base64 } from './format.js';

export const nodeBase64: Base64 = {
  encode: (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString('base64'),
  decode(text) {
    // Its own memory: a pooled Buffer would show other data through `.buffer`.
    const bytes = new Uint8Array(Buffer.byteLength(text, 'base64'));
    const written = Buffer.from(bytes.buffer).write(text, 'base64');
    // Node skips what is not base64, and so writes less than the length promised.
    // One character past a group of four promises nothing.
    if (written !== bytes.length || text.length % 4 === 1) throw new SyntaxError('not base64');
    return bytes;
  },
};
