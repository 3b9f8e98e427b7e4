import { execFile, execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { pageVectors } from './handshake/page-vectors.js';
import { needs } from '../../../support/requirements.js';
import { startGateway } from './client-support.js';

const python = ['python3', '/usr/bin/python3'].find(
  (name) => spawnSync(name, ['-c', 'import nacl']).status === 0,
);
const env = { ...process.env, PYTHONPATH: 'examples/python-client', PYTHONDONTWRITEBYTECODE: '1' };

test("the Python client makes the page's vectors", (context) => {
  needs(context, python !== undefined, 'Python with PyNaCl');
  const input = JSON.stringify(pageVectors);
  const printed = execFileSync(python, ['test/host/serve/gateway/python-vectors.py'], { env, input });
  expect(JSON.parse(printed.toString())).toEqual({
    sent: pageVectors.hello + pageVectors.proof,
    key: pageVectors.session_key,
    frame: pageVectors.request_frame,
    output: '{"total":1375}',
  });
});

test('the Python client calls a gateway, and reports its refusals', async (context) => {
  needs(context, python !== undefined, 'Python with PyNaCl');
  const { socket, folder, log } = await startGateway();
  const call = (client, ...rest) =>
    promisify(execFile)(
      python,
      ['examples/python-client/call.py', socket, client, join(folder, 'app.key'), ...rest],
      { env },
    );

  const inputs = [{ text: 'é😀"\\\n\u0001\u007f\u2028/' }, 'x'.repeat(100_000), null];
  const { stdout } = await call('app', 'shop.echo', ...inputs.map((input) => JSON.stringify(input)));
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual(inputs);

  const { stderr } = await call('app', 'shop.fail', '1').catch((error) => error);
  expect(stderr).toBe(`internal; the gateway's log has the detail under ${log.at(-1).requestId}\n`);
  await expect(call('app', 'shop.secret', '1')).rejects.toThrow(/not_allowed/);
  await expect(call('other', 'shop.echo', '1')).rejects.toThrow(/knows no client/);
});
