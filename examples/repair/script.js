// The untrusted part, as a model might write it. It has the project's folder and `node --test`, and nothing else.

const WRONG = 'sum - price';
const RIGHT = 'sum + price';

async function testsPass(host) {
  const { exit_code } = await host.process.run({ command: 'node', args: ['--test', 'check.js'] });
  return exit_code === 0;
}

async function patchFor(path, host) {
  const lines = (await host.workspace.read({ path })).split('\n');
  const line = lines.find((text) => text.includes(WRONG));
  if (line === undefined) return [];
  return [`*** Update File: ${path}`, '@@', `-${line}`, `+${line.replace(WRONG, RIGHT)}`];
}

export async function repair(_input, host) {
  const passedBefore = await testsPass(host);
  const entries = await host.workspace.list();
  const sources = entries.map(({ path }) => path).filter((path) => path.endsWith('.js'));
  const changes = await Promise.all(sources.map((path) => patchFor(path, host)));
  const patch = ['*** Begin Patch', ...changes.flat(), '*** End Patch'].join('\n');
  const { redacted_preview: preview } = await host.workspace.patch({ patch });
  return { passedBefore, preview, passesNow: await testsPass(host) };
}
