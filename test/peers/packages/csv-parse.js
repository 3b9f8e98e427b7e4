import { Readable } from 'node:stream';
import { parse } from 'csv-parse';
import { parse as parseSync } from 'csv-parse/sync';

const TEXT = '\uFEFFname,note,cents\r\nZoë,"says ""hi"",\nthen leaves",1250\r\n李,,7\r\n';
const OPTIONS = { bom: true, columns: true, cast: true };

export async function answer() {
  const streamed = [];
  const byteByByte = [...Buffer.from(TEXT)].map((byte) => Buffer.from([byte]));
  for await (const record of Readable.from(byteByByte).pipe(parse(OPTIONS))) streamed.push(record);
  const failure = await new Promise((resolve) => parse('a,b\n1', resolve));
  return [parseSync(TEXT, OPTIONS), streamed, [failure.code, failure.message]];
}

const early = await answer();

export const atTopLevel = () => early;
