/** Valid messages, other spellings of them, and damage to them. Written from the rules, not from the code. */
import fc from 'fast-check';
import { aRequest, aResponse, digestOf, now } from './support.js';

/** Every generated payload and lease holds this, so that a leak can be seen. */
export const SECRET = 'S3CR3T00';

const AWKWARD = [
  '"',
  '\\',
  '/',
  '\\u0041',
  'é',
  '😀',
  '\u2028',
  ',"input":"',
  ',"output":',
  ',"lease_b64":"',
  '"}',
];
const piece = fc.oneof(fc.constantFrom(...AWKWARD), fc.string({ maxLength: 5 }));
const anyPiece = fc.oneof(
  piece,
  fc.constantFrom('\0', '\n', '\u001f', '\u007f'),
  fc.string({ unit: 'binary' }),
);
const joined = (part) => fc.array(part, { maxLength: 5 }).map((parts) => parts.join(''));
const absentOr = (value) => fc.option(value, { nil: undefined, freq: 2 });

const content = joined(anyPiece).map((text) => SECRET + text);
const name = (maxBytes: number) =>
  fc.oneof(
    fc.stringMatching(/^[a-z:]{1,12}$/),
    joined(piece).map((text) => `n${text}`),
    fc.constantFrom('x'.repeat(maxBytes), 'é'.repeat(maxBytes / 2)),
  );
const u64 = fc.oneof(fc.bigInt(1n, 1000n), fc.bigInt(1n, 1000n), fc.bigInt(2n ** 53n - 2n, 2n ** 64n - 1n));

/** JSON with exact integers. `spell` may write a string otherwise, and `arrange` an object's members. */
export function write(value, style = {}) {
  const { spell = JSON.stringify, arrange = (members) => members, gap = '' } = style;
  if (typeof value === 'string') return spell(value);
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return `[${gap}${value.map((item) => write(item, style)).join(`${gap},`)}]`;
  const members = Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([key, item]) => `${spell(key)}${gap}:${gap}${write(item, style)}`);
  return `{${arrange(members).join(`,${gap}`)}${gap}}`;
}

const escapeUnit = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`;
const escapeAll = (text: string) => `"${text.split('').map(escapeUnit).join('')}"`;

export const styles = fc.record({
  gap: fc.constantFrom('', '', ' ', '\r\n\t'),
  arrange: fc.constantFrom(undefined, (members) => members.toReversed()),
  spell: fc.constantFrom(
    undefined,
    escapeAll,
    (text) => (text.startsWith(SECRET) ? escapeAll(text) : JSON.stringify(text)),
    (text) => JSON.stringify(text).replaceAll('/', text.startsWith(SECRET) ? '\\/' : '/'),
  ),
});

export const requests = fc
  .record({
    input: content,
    id: name(256),
    refs: fc.uniqueArray(name(1024), { minLength: 1, maxLength: 32, size: 'small' }),
    sequence: u64,
    lease: absentOr(fc.constantFrom(`${SECRET}QR==`, SECRET.repeat(2048))),
  })
  .map(({ input, id, refs, sequence, lease }) => {
    const request = aRequest(input, {
      request_id: id,
      sequence,
      deadline_unix_ms: BigInt(now + 1),
      lease_b64: lease,
    });
    Object.assign(request.invocation, {
      schema_version: 1n,
      invocation_id: id,
      input_ref: refs[0],
      source_refs: refs,
    });
    return request;
  });

const measurement = fc.tuple(fc.stringMatching(/^[a-z0-9_-]{1,64}$/), absentOr(u64)).map(([name, value]) => ({
  name,
  unit: 'ms',
  classification: value === undefined ? 'unavailable' : 'measured',
  value,
}));

const failures = fc.oneof(
  fc.constant({ code: 'policy_rejected', retryable_by_host: false }),
  name(1024).map((ref) => ({ code: 'source_unavailable', retryable_by_host: true, recovery_ref: ref })),
);

export const exchanges = fc
  .record({
    request: requests,
    output: content,
    outputRef: name(1024),
    status: fc.constantFrom('succeeded', 'succeeded', 'degraded', 'failed'),
    failure: failures,
    measurements: fc.oneof(fc.constant([]), fc.uniqueArray(measurement, { selector: ({ name }) => name })),
  })
  .map(({ request, output, outputRef, status, failure, measurements }) => {
    const response = { ...aResponse(aRequest(), output), request_digest: digestOf(write(request)) };
    const { invocation_id, input_ref } = request.invocation;
    const { observation } = response;
    Object.assign(observation, {
      schema_version: 1n,
      invocation_id,
      status,
      output_ref: outputRef,
      measurements,
    });
    observation.source_lineage = [input_ref];
    if (status !== 'succeeded') observation.failure = failure;
    if (status === 'failed') response.output = observation.output_ref = observation.output_digest = undefined;
    return { request, response };
  });

const INSERTS = [
  ...AWKWARD,
  ...[
    ' ',
    '\n',
    '0',
    '.0',
    'e0',
    '-',
    'x',
    ',',
    '{',
    '}',
    '[',
    ']',
    'null',
    '\\ud800',
    '\\udc00',
    '\\u000a',
    '\\/',
  ],
  ...[
    '"sequence":1,',
    '"schema_version":1,',
    ',"output":null',
    ',"input":""',
    `"${SECRET.repeat(40)}":1,`,
    SECRET,
  ],
];

/** Functions that change a text in one place, mostly at its punctuation or near its end. */
export const damage = fc
  .tuple(
    fc.constantFrom('anywhere', 'punctuation', 'end'),
    fc.nat(),
    fc.nat(2),
    fc.constantFrom('', ...INSERTS),
  )
  .map(([where, pick, removed, inserted]) => (text: string) => {
    const marks = [...text.matchAll(/[{}[\],"]/g)].flatMap(({ index }) => [index, index + 1]);
    const at = {
      anywhere: pick % text.length,
      punctuation: marks[pick % marks.length],
      end: text.length - (pick % 12),
    }[where];
    return (text.slice(0, at) + inserted + text.slice(at + removed)).toWellFormed();
  });
