/** Inputs that are hard on an interpreter, each made to a given size in the request, where JSON is escaped twice. */

/** A different run of letters for each number. */
function word(number) {
  return ((Math.imul(number + 1, 0x9e3779b1) >>> 4) % 26 ** 5)
    .toString(26)
    .replace(/\d/g, (digit) => 'qrstuvwxyz'[digit]);
}

/** Words as frequent as in real text: a few very often, most seldom. */
function sentence(number) {
  const words = Array.from({ length: 12 }, (_, at) => {
    const chance = (Math.imul(number * 12 + at, 0x85ebca6b) >>> 0) / 2 ** 32;
    return word(Math.floor(20_000 ** chance));
  });
  return `The ${words.join(' ')} ${number % 3 === 0 ? 'timeout' : 'worker'}.`;
}

function han(number) {
  return String.fromCharCode(0x4e00 + ((Math.imul(number, number + 7) >>> 3) % 3000));
}

function repeat(bytes, make) {
  const items = [];
  for (let size = 0; size < bytes;) {
    const item = make(items.length);
    size += Buffer.byteLength(JSON.stringify(JSON.stringify(item))) - (typeof item === 'string' ? 6 : 1);
    items.push(item);
  }
  return items;
}

function oneDocument(make, query = 'worker timeout', id = 'large') {
  return (bytes) => ({ query, documents: [{ id, text: `${repeat(bytes, make).join('')} ${query}` }] });
}

function manyDocuments(make) {
  return (bytes) => ({
    query: 'worker timeout',
    documents: repeat(bytes, (n) => ({ id: n.toString(36), text: make(n) })),
  });
}

export const largeInputs = {
  prose: oneDocument(
    (n) => `${n % 20 === 0 ? `## ${word(n)}\n\n` : ''}${sentence(n)}${n % 4 === 3 ? '\n\n' : ' '}`,
  ),
  code: oneDocument(
    (n) => `function ${word(n)}Worker(timeoutMs) {\n  return ${word(n + 1)}(timeoutMs, ${n});\n}\n\n`,
    'workerTimeout',
    'large.js',
  ),
  'one line': oneDocument((n) => `${sentence(n)} `),
  'tiny documents': manyDocuments((n) => `worker ${word(n)}`),
  duplicates: manyDocuments(() => sentence(0)),
  'near-duplicates': manyDocuments((n) => `${sentence(0)} ${n}`),
  Chinese: oneDocument((n) => (n % 20 === 19 ? '超时。' : han(n)), '工作线程超时'),
  Russian: oneDocument((n) => `Рабочий поток ${n} остановлен по истечении времени. `, 'остановка потока'),
  Thai: oneDocument((n) => `การคืนเงินใช้เวลา${n}วันทำการ`, 'การคืนเงินใช้เวลากี่วัน'),
  'one word': oneDocument(() => 'abcdefgh'),
  'one-letter words': oneDocument((n) => `${word(n)[0]} `, 'b c d'),
  'words that all differ': oneDocument((n) => `${word(n)} `),
  'words that start like the query': oneDocument((n) => `work${word(n)} `),
  'blank lines': oneDocument(() => '\n'),
  spaces: oneDocument(() => '        '),
  'tiny sections': oneDocument((n) => `# ${word(n)}\nworker\n\n`),
  'headings alone': oneDocument(() => '# a\n'),
  'tiny classes': oneDocument((n) => `class ${word(n)}:\n a\n\n worker\n\n`, 'worker', 'large.py'),
  fences: oneDocument(() => '```\n'),
  'combining marks': oneDocument(() => '\u0301\u0316'),
  'one repeated character': oneDocument(() => '时', '时时'),
  'the longest query in Chinese': oneDocument(han, Array.from({ length: 8192 }, (_, n) => han(n)).join('')),
  'the longest query': (bytes) => ({
    ...oneDocument((n) => `${sentence(n)}\n\n`)(bytes),
    query: Array.from({ length: 1350 }, (_, n) => word(n)).join(' '),
  }),
};
