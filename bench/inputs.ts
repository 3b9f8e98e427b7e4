/**
 * The inputs, which are the same on every run. All are ASCII, so a length is a size in bytes.
 * @module
 */
export const KIB = 1024;

const SYLLABLES = 'ka lo mi ren tu sha vel or pin da que bru nis fe gom wy'.split(' ');

/** Made-up words from a vocabulary of 4,096. */
export function words(seed: number, count: number): string {
  let state = seed + 1;
  const syllable = (): string | undefined => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return SYLLABLES[state >>> 28];
  };
  return Array.from({ length: count }, () => [syllable(), syllable(), syllable()].join('')).join(' ');
}

/** An order whose note is as long as it takes to make `bytes` of JSON. */
export function order(id: number, bytes: number): object {
  const fields = {
    id,
    email: `buyer${id}@example.com`,
    currency: 'EUR',
    items: [
      { sku: 'A-100', cents: 1250 + id, count: 2 },
      { sku: 'B-200', cents: 399, count: 1 },
    ],
    note: '',
  };
  return { ...fields, note: ''.padEnd(bytes - JSON.stringify(fields).length, `${words(id, 50)} `) };
}

/** As many small records as fit in `bytes` of JSON. */
export function records(seed: number, bytes: number): object[] {
  const list: object[] = [];
  let size = '['.length;
  for (let id = 0; ; id++) {
    const record = { id, name: words(seed + id * 7919, 1), score: (id * 37 + seed) % 1000 };
    size += JSON.stringify(record).length + ','.length;
    if (size > bytes) return list;
    list.push(record);
  }
}

/** A value that JSON cannot carry: 1,000 records with a date in each, a map of 100 entries, and 16 KiB of bytes. */
export function structured(seed: number): object {
  const dated = (record: object, index: number): object => ({
    ...record,
    at: new Date(Date.UTC(2025, 0, 1, seed, index)),
  });
  return {
    records: records(seed, 64 * KIB)
      .slice(0, 1000)
      .map(dated),
    totals: new Map(Array.from({ length: 100 }, (_, index) => [`account-${index}`, seed + index])),
    attachment: Uint8Array.from({ length: 16 * KIB }, (_, index) => seed + index),
  };
}

export function markdown(seed: number, bytes: number): string {
  let text = '';
  for (let section = 0; text.length < bytes; section++) {
    const some = (count: number): string => words(seed + text.length + count, count);
    text += [
      `## ${some(3)}`,
      `${some(30)} **${some(2)}** and [${some(4)}](https://example.com/${section}), \`${some(1)}\`.`,
      `- ${some(5)}\n- _${some(6)}_\n  1. ${some(7)}`,
      `| name | count |\n| --- | --- |\n| ${some(1)} | ${section} |`,
      `> ${some(12)}\n\n`,
    ].join('\n\n');
  }
  return text;
}
