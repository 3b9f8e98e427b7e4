import { readFileSync } from 'node:fs';

const [, block] = /```vectors\n(.*?)```/s.exec(readFileSync('docs/internals/gateway-handshake.md', 'utf8'))!;

/** The test vectors of docs/internals/gateway-handshake.md, as hex by name. */
export const pageVectors: Record<string, string> = Object.fromEntries(
  block
    .replaceAll(/\n +/g, '')
    .trim()
    .split('\n')
    .map((line) => line.split(/ +/)),
);
