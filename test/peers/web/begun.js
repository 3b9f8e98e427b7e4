import { text } from 'node:stream/consumers';
import { createGunzip, createGzip } from 'node:zlib';

const packer = createGzip();
packer.write('begun ');
await new Promise((resolve) => packer.flush(resolve));

const { port1, port2 } = new MessageChannel();
port2.onmessage = ({ data }) => data && packer.end(data);
port1.postMessage(null);

export function finish(word) {
  port1.postMessage(word);
  return text(packer.pipe(createGunzip()));
}
