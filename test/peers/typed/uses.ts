// Each line under @ts-expect-error must be refused. A value of type `any` would let it pass.
import assert from 'node:assert/strict';
import * as nodeCrypto from 'node:crypto';
import { EventEmitter } from 'events';
import path, { basename } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { URL as NodeUrl } from 'node:url';
import * as util from 'node:util';
import { gunzipSync, gzipSync } from 'node:zlib';

export async function works() {
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode('hi'));
  const stream: ReadableStream = Readable.toWeb(Readable.from([Buffer.from('hi')]));
  const url: URL = new NodeUrl('https://a.test/');
  for await (const chunk of new Blob(['a']).stream()) assert.equal(chunk.length, 1);
  for (const [name] of new Headers({ a: 'b' })) assert.ok(name);
  new MessageChannel().port1.close();
  new EventEmitter().on('a', console.log);
  setTimeout(() => undefined, 1).unref();
  return [
    Buffer.from('hi').toString('hex'),
    basename('/a/b.txt'),
    digest.byteLength,
    await text(stream),
    new Intl.NumberFormat().format(1000),
    gunzipSync(gzipSync('hi')).toString(),
    url.host,
  ];
}

export async function refused(use: (value: unknown) => void, useBoolean: (value: boolean) => void) {
  // @ts-expect-error no DOM
  use(document);
  // @ts-expect-error no DOM
  use(window);
  // @ts-expect-error no WebAssembly
  use(WebAssembly);
  // @ts-expect-error no require
  use(require);
  // @ts-expect-error no authority
  use(process.exit);
  // @ts-expect-error left out
  use(path.matchesGlob);
  // @ts-expect-error left out
  use(util.MIMEType);
  // @ts-expect-error left out
  use(nodeCrypto.X509Certificate);
  // @ts-expect-error left out
  use(URL.createObjectURL);
  // @ts-expect-error a string
  useBoolean(Buffer.from('a').toString());
  // @ts-expect-error a string
  useBoolean(path.join('a'));
  // @ts-expect-error a string
  useBoolean(new Intl.NumberFormat().format(1));
  // @ts-expect-error bytes
  useBoolean(await crypto.subtle.digest('SHA-1', new Uint8Array()));
  // @ts-expect-error bytes
  useBoolean(nodeCrypto.createCipheriv('aes-128-gcm', '', '').getAuthTag());
  // @ts-expect-error a reader
  useBoolean(new ReadableStream<string>().getReader());
  // @ts-expect-error a string
  useBoolean(process.getBuiltinModule('node:path').sep);
}
