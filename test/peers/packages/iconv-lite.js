import { Readable } from 'node:stream';
import iconv from 'iconv-lite';

const TEXTS = {
  win1251: 'Привет',
  Shift_JIS: 'こんにちは',
  gb18030: '你好😀',
  'utf-16be': 'é😀',
  latin1: 'é€',
};

export async function answer() {
  const pieces = Readable.from([Buffer.from([0x82]), Buffer.from([0xb1, 0x82, 0xf1])]);
  return [
    Object.entries(TEXTS).map(([encoding, text]) => {
      const bytes = iconv.encode(text, encoding);
      return [bytes.toString('hex'), iconv.decode(bytes, encoding)];
    }),
    (await pieces.pipe(iconv.decodeStream('sjis')).toArray()).join(''),
    iconv.encodingExists('nonsense'),
  ];
}

const early = await answer();

export const atTopLevel = () => early;
