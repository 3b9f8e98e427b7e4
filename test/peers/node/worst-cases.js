// The slowest inputs that the bridged functions behind Node's modules accept, and the first ones that they refuse.
import path from 'node:path';
import url from 'node:url';
import util from 'node:util';

const climb = (length) => `${'a'.repeat(length / 2)}${'/b/..'.repeat(length / 10)}`;
const domain = (length) => String.fromCharCode(...Array.from({ length }, (_, index) => 0x4e00 + index));
const optionsFor = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`option${index}`, { type: 'boolean' }]));

const CASES = {
  path: (size) => path.win32.relative('a', climb(size)),
  parse: (size) => url.parse(`http://a/${' '.repeat(size)}`).href,
  tabs: (size) => url.parse(`http://${'\t@'.repeat(size)}a/${'b'.repeat(64_000)}`).href,
  resolve: (size) => url.resolve('http://a/', `${'b/'.repeat(size / 5)}${'../'.repeat(size / 5)}`),
  domain: (size) => url.domainToUnicode(domain(size)),
  flags: (size) =>
    util.parseArgs({ args: [`-${'x'.repeat(size)}`], options: optionsFor(200), strict: false }),
  options: (size) => util.parseArgs({ args: [], options: optionsFor(size) }),
  bytes: (size) => Buffer.from('é'.repeat(size), 'utf16le').toString('ascii'),
};

export function run({ name, size }) {
  CASES[name](size);
  return 'done';
}
