import { join } from 'node:path';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { describeFailure } from '../../../host/cli/describe-failure.js';
import { serversOf } from '../../../host/config/configured-servers.js';
import { readConfig } from '../../../host/config/read-config.js';
import { folderWith } from '../cli/support.js';

const configWith = (s: object) =>
  readConfig(join(folderWith({ 'peerward.json': JSON.stringify({ mcpServers: { s } }) }), 'peerward.json'));

const serverOf = async (s: object) => (await serversOf(await configWith(s)))[0];

test.each([
  [{}, 's: needs a command to start, or a url'],
  [{ command: 'x', url: 'https://a.example' }, 's.url: the server also has command'],
  [{ command: 'x', type: 'HTTP' }, 's.type: does not fit a server with a command; write stdio'],
  [{ command: 'x', headers: { a: 'hunter2' } }, 's.headers: is not for a server with a command'],
  [{ command: 'x', allowedTools: ['a'] }, 's.allowedTools: unknown field'],
  [{ command: 'x', sandboxEnabled: true }, 'does not sandbox MCP servers'],
  [{ url: 'https://a.example', oauth: { clientSecret: 'hunter2' } }, 's.oauth: peerward cannot sign in'],
  [{ command: 'x', env: { KEY: { value: 'hunter2' } } }, 's.env.KEY: must be text'],
  [
    { command: 'x', env: { KEY: 'hunter2${PEERWARD_UNSET}' } },
    's.env.KEY: the environment variable "PEERWARD_UNSET"',
  ],
  [{ command: 'x', args: ['hunter2${input:key}'] }, 's.args[0]: only an editor can fill in ${input:…}'],
  [{ command: 'x', cwd: 'nowhere' }, 'nowhere does not exist'],
  [{ command: 'x', envFile: 'nothing' }, 'nothing does not exist'],
  [{ url: 'https://me:hunter2@a.example' }, 's.url: cannot have a user or password'],
  [{ url: 'ws://a.example/hunter2' }, 's.url: must be an http or https URL'],
  [{ url: 'https://a.example', headers: { Key: 'hunter2\nx' } }, 's.headers.Key: has a character'],
])('%j is refused, and no secret is repeated', async (server, message) => {
  const error = await serverOf(server).catch((thrown) => thrown);
  expect(error.message).toContain(message);
  expect(describeFailure(error) + inspect(error, { depth: 9 })).not.toContain('hunter2');
});

test('entries are read as their clients write them', async () => {
  const line = { type: 'local', command: 'npx -y some-server', args: [8080], tools: ['*'], headers: {} };
  expect((await serverOf(line)).target).toMatchObject({
    command: 'npx',
    args: ['-y', 'some-server', '8080'],
  });
  const remote = { type: 'streamableHttp', url: 'https://a.example/?token=plum-tree', args: [], timeout: 60 };
  expect(await serverOf(remote)).toMatchObject({ secrets: ['plum-tree'] });
  expect(await serverOf({ enabled: false, oauth: {} })).toBeUndefined();
});

test("a variable's value arrives as it is, and is not read for variables again", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const config = await configWith({
    command: 'x',
    args: ['<${VALUE}>', '${env:VALUE}', '${VALUE:-other}', '$VALUE'],
  });
  const text = fc.string({ unit: fc.constantFrom('$', '{', '}', '&', ':-', ' ', 'VALUE', '${HOME}', '"') });
  await fc.assert(
    fc.asyncProperty(text, async (value) => {
      vi.stubEnv('VALUE', value);
      const [{ target }] = await serversOf(config);
      expect(target.args).toEqual([`<${value}>`, value, value || 'other', '$VALUE']);
    }),
    { seed: 1 },
  );
});

test('a number that would not arrive as it was typed is refused', async () => {
  async function read(value: string) {
    const text = `mcpServers:\n  s: { command: x, args: ['007', ${value}], env: { ID: ${value} } }`;
    const [{ target }] = await serversOf(await readConfig(join(folderWith({ 'c.yaml': text }), 'c.yaml')));
    return [...target.args, target.env.ID];
  }
  for (const value of ['1.10', '012345678901', '0x1F', '12345678901234567890']) {
    await expect(read(value), value).rejects.toThrow(/in quotes/);
    expect(await read(`"${value}"`)).toEqual(['007', value, value]);
  }
  expect(await read('0')).toEqual(['007', '0', '0']);
});
