// Usage: application.js <task> <fault>. Does the task during the fault and again after it, and prints both outcomes.
// The fault is a number of file descriptors to leave free, or a file to hide or, after a colon, to overwrite,
// or `node=` and a path to take for Node's own.
import { generateKeyPairSync } from 'node:crypto';
import { closeSync, mkdtempSync, openSync, renameSync, writeFileSync } from 'node:fs';
import { buildPeer, createHost } from 'peerward';

const [taskName, fault] = process.argv.slice(2);
const host = createHost();

const build = () => buildPeer({ source: 'export const one = () => 1;' });

async function warmPeer(isolation) {
  const peer = await host.load({ source: 'export const one = () => 1;' }, { isolation });
  await peer.call('one');
  return () => peer.call('one');
}

/** Each prepares a task, and returns it. */
const TASKS = {
  thread: () => () => host.run('return 1'),
  process: () => () => host.run('return 1', { isolation: 'process' }),
  warmThread: () => warmPeer('thread'),
  warmProcess: () => warmPeer('process'),
  build: () => build,
  secondBuilder: async () => {
    await build();
    return build;
  },
  file: () => {
    writeFileSync('peer.js', 'export const one = () => 1;');
    return () => host.load('peer.js');
  },
  contentId: () => () =>
    host.load(process.env.CID, { registry: process.env.STORE, grants: { rate: () => 1 } }),
  registry: async () => {
    const { openRegistry } = await import('peerward/registry');
    return () => openRegistry(process.env.STORE).resolve(process.env.CID);
  },
  replay: async () => {
    const { openLedger, replay } = await import('peerward/receipts');
    const ledger = mkdtempSync('ledger-');
    const key = generateKeyPairSync('ed25519').privateKey;
    const recorder = createHost({ ledger: await openLedger(ledger, { key, record: 'all' }) });
    const { receipt } = await recorder.run('return 1');
    await recorder.close();
    return () => replay(receipt.id, { ledger });
  },
};

function useUpDescriptors(leftFree) {
  const held = [];
  try {
    for (;;) held.push(openSync(process.execPath));
  } catch {
    held.splice(0, leftFree).forEach((descriptor) => closeSync(descriptor));
  }
  return () => held.forEach((descriptor) => closeSync(descriptor));
}

function replaceFile(file, text) {
  renameSync(file, `${file}.kept`);
  if (text !== undefined) writeFileSync(file, text, { mode: 0o755 });
  return () => renameSync(`${file}.kept`, file);
}

function replaceNode(path) {
  const { execPath } = process;
  process.execPath = path;
  return () => (process.execPath = execPath);
}

function causeFault() {
  if (fault.startsWith('node=')) return replaceNode(fault.slice('node='.length));
  return /^\d+$/.test(fault) ? useUpDescriptors(Number(fault)) : replaceFile(...fault.split(':'));
}

const task = await TASKS[taskName]();
const attempt = () =>
  task().then(
    () => 'ok',
    (error) => `${error.name} ${error.code} ${error.message}`,
  );

const mend = causeFault();
const during = await Promise.all([attempt(), attempt(), attempt()]);
mend();
const after = await attempt();
await host.close();
console.log(JSON.stringify({ during: [...new Set(during)], after }));
