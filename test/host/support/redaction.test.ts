import fc from 'fast-check';
import { createHost } from 'peerward';
import { describe, expect, test } from 'vitest';
import { failure, ISOLATIONS, testHost } from '../../support/hosts.js';

const source = `
  export const say = (texts) => texts.forEach((text) => console.log('%s', text));
  export const echo = (text) => (console.log(text), text);
  export function fail(text) {
    throw Object.assign(new Error(text, { cause: new Error(text) }), { apiKey: 1, request: { url: text, n: 1 } });
  }`;

async function redactor(redact = {}, logBytes = 16 * 1024 * 1024) {
  const peer = await testHost({ redact }).load(
    { source },
    { profile: 'org_policy_verifier', limits: { logBytes, timeoutMs: 30_000 } },
  );
  return async (text) => (await peer.call('say', [text])).logs[0].message;
}

// Put together here, so that no scanner takes this file for a leak.
const TOKENS = [
  ['sk-', 'proj-'],
  ['ghp', '_'],
  ['xoxb', '-'],
  ['AK', 'IA'],
  ['ey', 'J'],
  ['sk_', 'live_'],
].map((parts) => `${parts.join('')}A1B2C3D4E5F6G7H8I9J0`);
const KEY_BLOCK = ['BEGIN', 'END'].map((edge) => `-----${edge} RSA PRIVATE KEY-----`).join('\nMIIEow\n');

/** `§` is where the secret stands. */
const PLACES = [
  '{"api_key":"§","user":"ann"}',
  '{"credentials": §, "user": "ann"}',
  '{"body":"{\\"clientSecret\\":\\"§\\",\\"user\\":\\"ann\\"}"}',
  "{ accessToken: '§', user: 'ann' }",
  'db:\n  password: §\n  user: ann',
  'export AWS_SECRET_ACCESS_KEY=§\r\nUSER=ann',
  '-DB_PASS="§"\n+USER=ann',
  'Authorization: §\nAccept: text/plain',
  "curl -H 'X-API-Key: §' --token=§ now",
  'https://example.com/?page=2&access_token=§&user=ann',
  'postgres://ann:§@example.com/db',
  '{"env":"USER=ann\\npassword=§\\nHOME=/"}',
  './.env:1:DB_PASSWORD=§\n     2\tsecret: §',
  '[["accept","a"],["authorization","§"]]',
  '- name: DB_PASSWORD\n  value: §\n- name: USER\n  value: ann',
  '[{"name":"API_TOKEN","value":"§"},{"name":"USER","value":"ann"}]',
  'STRIPE_KEY=§\nPUBLIC_KEY=abc\napi_keys: §\nclient-key-data: §\nAPI_TOKEN ?= §',
  'https://example.com/?key=§&q=1 {"pass":"§"} Server=x;Pwd=§;',
  'mysql --user ann --password "§" --verbose',
  "spawn('cli', ['--api-key', '§', '--user', 'ann'])",
  'curl -s https://example.com -u ann:§ -o out',
  '<user>ann</user><wsse:Password Type="text">§</wsse:Password><apiKey><![CDATA[§]]></apiKey>',
  'const apiKey: string = "§"; const token = given || \'§\'; config["password"] = "§"',
];

test('removes the value, and nothing else, in each format', async () => {
  const redact = await redactor();
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...PLACES),
      fc.stringMatching(/^[\w+.-]{10,40}$/),
      async (place, secret) => {
        expect(await redact(place.replaceAll('§', secret))).toBe(place.replaceAll('§', '[REDACTED]'));
      },
    ),
  );
  const cases = [
    ...[...TOKENS, KEY_BLOCK].map((secret) => [`a ${secret} b`, 'a [REDACTED] b']),
    [KEY_BLOCK.slice(0, 36), '[REDACTED]'],
    ['{"password":"a \\" b","n":1}', '{"password":"[REDACTED]","n":1}'],
    ['{"secrets":{"a":["}",1]},"n":1}', '{"secrets":[REDACTED],"n":1}'],
    ['secret: |\n  one\n  two\nuser: ann', 'secret: [REDACTED]\nuser: ann'],
    ['sent Authorization: Basic YTpi', 'sent Authorization: [REDACTED]'],
    ['password: correct horse', 'password: [REDACTED]'],
    ['login --password swordfish --user ann', 'login --password [REDACTED] --user ann'],
    ['<token>abc (truncated)', '<token>[REDACTED] (truncated)'],
    ['c.yml:2:  password: correct horse', 'c.yml:2:  password: [REDACTED]'],
    ['\u001b[01;31m\u001b[KTOKEN\u001b[m\u001b[K=abc', 'TOKEN=[REDACTED]'],
    [
      `postgres://u:ab/cd@h/db https://${'a1'.repeat(16)}@h`,
      'postgres://u:[REDACTED]@h/db https://[REDACTED]@h',
    ],
    ['secret = {\nlater output', 'secret = [REDACTED]\nlater output'],
  ];
  for (const [text, expected] of cases) expect(await redact(text)).toBe(expected);
});

test('leaves what only looks like a secret', async () => {
  const redact = await redactor();
  const texts = [
    '{"max_tokens":100,"design":"flat","author":"ann","token_type":"a","key":"b","auth":true}',
    'at run (token.ts:3:5)\nTokenError: expired\n# pass: 5\nPWD=/srv\nUnexpected token: x',
    `sha256:${'ab'.repeat(32)} task-runner-with-a-long-name https://example.com:8080/a@b`,
    'if (token === expected) npm_config_user_agent_of_old',
    `if (s.startsWith('${KEY_BLOCK.split('\n')[0]}')) {\n3 tests failed`,
    '+const secret = {\n+  run: work(),\n+};\nconst token = await getToken("a");',
    'login(password: string): void; tokens.map(token => token.text); pick(["token", "a", "b"])',
    '"cookie-parser": "1.4.6"\nid-token: write\ntoken_expires_in: 3600\ncat: /run/secret: No such file',
    '--token is required; pass --password <value> or the --api-key option; --secret --verbose',
    'run --no-auth main.js --password-stdin host --token $TOKEN; docker run -u 1000:1000',
    '<credentials>\n</credentials><tokenType>a</tokenType> returns Promise<Token> or null',
    '\u001b[32mpassed\u001b[0m',
  ];
  for (const text of texts) expect(await redact(text)).toBe(text);
});

test('keeps sentences whole, in logs and in errors', async () => {
  const peer = await testHost().load({ source });
  const sentences = [
    'Invalid signature: timestamp too old',
    'Invalid signature: clock skew',
    'signature: timestamp too old',
    'Error: invalid token: expired',
    'Bad credentials: user not found.',
    'password: too short',
    'input.password: must have 8 characters',
    'Weak password: the value is too short',
    'Authorization: missing header',
    'Failed to read secret: disk full',
    'Failed to refresh token: 401 Unauthorized',
    'Could not get access token: invalid_grant',
    'Cannot load credentials: ENOENT',
    'Missing secret: DB_PASSWORD',
    'auth: connection refused',
    'Invalid token: <',
    '{"error":"Invalid API key: please check your settings"}',
    '{"dependencies":{"cookie":"^1.0.2"}}',
  ];
  const { logs } = await peer.call('say', sentences);
  expect(logs.map(({ message }) => message)).toEqual(sentences);
  const { cause } = await failure(peer.call('fail', sentences[0]), 'ERR_THROWN');
  expect([cause.message, cause.cause.message, cause.request.url]).toEqual(Array(3).fill(sentences[0]));
});

test('removes a credential that stands in a sentence', async () => {
  const redact = await redactor();
  const cases = [
    ['Invalid signature: § does not match', '9f86d081884c'],
    ['Invalid token: §', 'abcdef'],
    ['Invalid password: § for ann', 'swordfish'],
    ['Login with password: § failed', 'swordfish'],
    ['Failed to log in with password: § for ann', 'swordfish'],
    ['Using token: § for ann', 'abcdef'],
    ['got token: § status: 200', 'abcdef'],
    ['the api_key: § was rejected', 'qwertyuiopasdfghjkl'],
    ['passphrase: §', 'the quick brown fox'],
    ['password: §', 'wrong-password'],
    ['password: §', 'not hunter2'],
    ['sent Authorization: §', 'Basic dGVzdA'],
    ['sent Cookie: §', 'theme=dark; id=1'],
  ];
  for (const [place, secret] of cases)
    expect(await redact(place.replace('§', secret))).toBe(place.replace('§', '[REDACTED]'));
});

test('twice gives the same as once, and no configured secret is left, at the size of a whole log', async () => {
  const secret = 'o p"en/sesame';
  const redact = await redactor({ secrets: [secret], patterns: ['a.*b', 'RED', '] x'] });
  const pieces = [
    ...PLACES.flatMap((place) => place.split('§')),
    ...TOKENS,
    ...'"\'\\\n {}[]:=@x',
    KEY_BLOCK,
  ];
  const piece = fc.constantFrom(...pieces, secret, 'token', '[REDACTED]', ' (truncated)', '://', 'a.*b');
  await fc.assert(
    fc.asyncProperty(
      fc.array(piece, { minLength: 1, maxLength: 40 }),
      fc.boolean(),
      async (parts, isLarge) => {
        const text = parts.join('');
        const once = await redact(isLarge ? text.repeat(65_536 / text.length) : text);
        expect(await redact(once)).toBe(once);
        expect(once).not.toMatch(/sesame|a\.\*b/);
      },
    ),
  );
  expect(await redact(`${JSON.stringify(secret)} ${encodeURIComponent(secret)} axb`)).toBe(
    '"[REDACTED]" [REDACTED] axb',
  );
});

test('gets through ten logs of text that would make a careless pattern quadratic', async () => {
  const redact = await redactor({ secrets: ['aaab'] });
  for (const unit of [
    'a',
    'a.',
    'token:',
    'token=[',
    'token=[\n',
    'a token=[] ',
    '["token","',
    'let token = ',
    'name: a value: ',
    KEY_BLOCK.slice(0, 32),
    'token="',
    '://a:',
    'sk-',
    '\\',
    ' ',
    'token:\n',
    '-----BEGIN ',
    '--token "',
    '--token is',
    'curl -u a',
    '<token>',
    '<token ',
  ]) {
    const text = `x ${unit.repeat(450_000 / unit.length)}`;
    expect(await redact(text)).toMatch(/^x /);
  }
});

test('a cut leaves no start of a secret, and logs stay within their limit', async () => {
  const secret = 'correct-horse-battery';
  const redact = await redactor({ secrets: [secret] }, 100);
  for (let padding = 60; padding < 90; padding++) {
    for (const text of [secret, TOKENS[1], 'x://a:hunter2hunter2@b', 'token=1']) {
      const message = await redact(`${'.'.repeat(padding)} ${text}`);
      expect(message).not.toMatch(/ c|A1|hu|=1/);
      expect(message.length).toBeLessThanOrEqual(100);
    }
  }
});

describe.each(ISOLATIONS)('in a %s', (isolation) => {
  test('errors and logs are redacted, and the result is not', async () => {
    const host = testHost({ redact: { secrets: ['open-sesame'] } });
    const peer = await host.load({ source }, { isolation });
    expect(await peer.call('echo', 'open-sesame')).toMatchObject({
      value: 'open-sesame',
      logs: [{ message: '[REDACTED]' }],
    });

    const error = await failure(
      peer.call('fail', `${'.'.repeat(230)} open-sesame ${'.'.repeat(99)}`),
      'ERR_THROWN',
    );
    const { cause } = error;
    expect([error.message, cause.stack, cause.cause.message, cause.request.url].join()).not.toContain('open');
    expect(cause).toMatchObject({ apiKey: '[REDACTED]', request: { n: 1 } });

    const topLevel = 'console.log("open-sesame"); throw new Error("open-sesame");';
    const failed = await failure(host.load({ source: topLevel }, { isolation }), 'ERR_LOAD');
    expect(JSON.stringify([failed.message, failed.logs])).not.toContain('open');
  });
});

test('a wrong policy is refused without its secrets', () => {
  expect(() => createHost({ redact: { secret: ['a'] } })).toThrow('did you mean "secrets"');
  expect(() => createHost({ redact: { patterns: [/a/] } })).toThrow('patterns must be a list');
});
