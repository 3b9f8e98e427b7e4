// Packages that are built on Node's modules, doing their ordinary jobs.
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { parse } from 'csv-parse';
import iconv from 'iconv-lite';
import { Buffer as SafeBuffer } from 'safe-buffer';
import { failed } from './outcome.js';

function bytewise(bytes) {
  return Readable.from(Array.from(bytes, (byte) => Buffer.of(byte)));
}

export async function recodedRows() {
  const rows = [];
  const bytes = iconv.encode('名前,"値"\r\n茶,"1,5"\r\n', 'shift_jis');
  await pipeline(
    bytewise(bytes),
    iconv.decodeStream('shift_jis'),
    parse({ columns: true }),
    async (source) => {
      for await (const row of source) rows.push(row);
    },
  );
  const uneven = await bytewise(Buffer.from('a,b\n1\n')).pipe(parse()).toArray().catch(failed);
  const safe = SafeBuffer.from('c2FmZQ', 'base64');
  return [rows, uneven, iconv.decode(iconv.encode('é😀', 'utf-7'), 'utf-7'), String(safe)];
}
