/**
 * Stops `peerward graph … -o` from overwriting a file of another kind, such as the config or the input snapshot.
 * @module
 */
import { open, stat } from 'node:fs/promises';
import { PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import type { ExportOptions } from '../../graph/index.js';

type Format = ExportOptions['format'];

/** How a file of each format begins, also after an editor or a formatter has saved it. */
const OPENINGS: Record<Format, RegExp> = {
  json: /^\s*\{\s*"complete":/,
  dot: /^\s*digraph peerward/,
  mermaid: /^\s*flowchart /,
  sarif: /^\s*\{\s*"version":\s*"2\.1\.0"/,
  html: /^\s*<!doctype html>/i,
};

const OPENING_BYTES = 256;

async function openingOf(path: string): Promise<string> {
  await using file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(OPENING_BYTES));
  return buffer.toString('utf8', 0, bytesRead);
}

export async function checkReplaceable(output: string, format: Format): Promise<void> {
  const existing = await stat(output).catch(() => undefined);
  if (!existing?.isFile() || existing.size === 0) return;
  if (OPENINGS[format].test(await openingOf(output).catch(() => ''))) return;
  const kind = format === 'json' ? 'a snapshot' : `an export as ${format}`;
  throw new PeerwardError(
    'ERR_OPTIONS',
    `${quote(output)} exists and is not ${kind}; pass another name to -o, or remove the file first`,
  );
}
