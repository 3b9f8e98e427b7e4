import { text } from 'node:stream/consumers';
import { createGunzip, createGzip } from 'node:zlib';

const packer = createGzip();
packer.write('begun ');
await new Promise((resolve) => packer.flush(resolve));

export const finish = (word) => text(packer.end(word).pipe(createGunzip()));
