// Each takes a list of generated cases. A test runs it in a peer and on plain Node, and compares the answers.
import { outcomesOf } from './outcome.js';

const PARTS = 'href origin protocol username password host hostname port pathname search hash'.split(' ');
const partsOf = (url) => [...PARTS.map((name) => url[name]), [...url.searchParams]];
const each = (convert) => (cases) =>
  outcomesOf(
    cases.map((inputs) => () => convert(...inputs)),
    'code',
  );

export const urls = each((text, base, changes) => {
  const url = new URL(text, base ?? undefined);
  const seen = [partsOf(url)];
  for (const [name, value] of changes) {
    if (name === 'append' || name === 'set') url.searchParams[name]('a', value);
    else url[name] = value;
    seen.push(partsOf(url));
  }
  return seen;
});

export const queries = each((text, calls) => {
  const params = new URLSearchParams(text);
  const answers = calls.map(([method, ...inputs]) => params[method](...inputs) ?? null);
  return [answers, [...params], params.size, `${params}`];
});

export const decodings = each((label, options, parts) => {
  const decoder = new TextDecoder(label, options);
  const whole = decoder.decode(new Uint8Array(parts.flat()));
  const streamed = parts.map((part) => decoder.decode(new Uint8Array(part), { stream: true }));
  return [decoder.encoding, whole, streamed.join('') + decoder.decode()];
});

export const encodings = each((codes, room) => {
  const text = String.fromCharCode(...codes);
  const target = new Uint8Array(room);
  const { read, written } = new TextEncoder().encodeInto(text, target);
  return [new TextEncoder().encode(text), read, written, target];
});

export const base64 = each((name, text) => ({ atob, btoa })[name](text));

/** Texts long enough to cross in several parts, with a character of several bytes across each cut. */
export const longTexts = each((count) => {
  const text = 'a😀é'.repeat(count);
  const utf16 = new Uint16Array(text.length + 1).map((_, index) =>
    index ? text.charCodeAt(index - 1) : 0xfeff,
  );
  const latin1 = 'é\0ab'.repeat(count);
  const padded = `${'A'.repeat(96 * 1024 - 2)}==AAAA`;
  return outcomesOf([
    () => new TextDecoder().decode(new TextEncoder().encode(text)) === text,
    () => new TextDecoder('utf-16le').decode(utf16) === text,
    () => atob(btoa(latin1).replaceAll('A', 'A\n')) === latin1,
    () => atob(padded),
  ]);
});
