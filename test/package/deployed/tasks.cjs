// What a deployed application does. It runs the tasks that its arguments name, and prints their outcomes.
const SOURCE = `import { createHash } from 'node:crypto';
  export const tag = (link: string) => createHash('sha256').update(new URL(link).pathname).digest('hex').slice(0, 8);`;

module.exports = async function runTasks({ createHost, buildPeer }) {
  const host = createHost({ limits: { timeoutMs: 30_000 } });
  async function tag(from, isolation) {
    const peer = await host.load(from, { isolation });
    return (await peer.call('tag', 'x:abc')).value;
  }
  const { BUNDLE, CID, STORE, SCRIPTS } = process.env;
  const failure = (error) => `${error.code} ${error.message}`;
  const runScript = (script) => host.run(script).then(({ value }) => value, failure);
  const tasks = {
    thread: () => tag({ source: SOURCE }, 'thread'),
    process: () => tag({ source: SOURCE }, 'process'),
    prebuiltThread: () => tag({ bundle: BUNDLE }, 'thread'),
    prebuiltProcess: () => tag({ bundle: BUNDLE }, 'process'),
    build: async () => (await buildPeer({ source: SOURCE })).bundle,
    builtIn: async () => (await host.load('peerward:intelligence')).name,
    contentId: async () => (await host.load(CID, { registry: STORE, grants: { rate: () => 1 } })).name,
    scripts: () => Promise.all(JSON.parse(SCRIPTS).map(runScript)),
  };
  const outcomes = {};
  for (const name of process.argv.slice(2)) outcomes[name] = await tasks[name]().catch(failure);
  await host.close();
  console.log(JSON.stringify(outcomes));
};
