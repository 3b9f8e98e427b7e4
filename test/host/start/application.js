// Usage: application.js <task> <fault>. Does the task during the fault and again after it, and prints both outcomes.
// The fault is a number of file descriptors to leave free, or a file to hide or, after a colon, to overwrite,
// or `node=` and a path to take for Node's own, or `processes=` and a number of processes to leave free.
import assert from 'node:assert';
import { spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { buildPeer, createHost } from 'peerward';

const [taskName, fault] = process.argv.slice(2);
const host = createHost();

const build = () => buildPeer({ source: 'export const one = () => 1;' });

async function warmPeer(isolation) {
  const peer = await host.load({ source: 'export const one = () => 1;' }, { isolation });
  await peer.call('one');
  return () => peer.call('one');
}

function children() {
  const list = readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8');
  return list.split(' ').filter(Boolean).map(Number);
}

async function childrenGone() {
  do await setTimeout(20);
  while (children().length > 0 || host.stats().workers > 0);
}

/** Each prepares a task, and returns it. */
const TASKS = {
  thread: () => () => host.run('return 1'),
  process: () => () => host.run('return 1', { isolation: 'process' }),
  warmThread: () => warmPeer('thread'),
  warmProcess: () => warmPeer('process'),
  killedProcess: async () => {
    const call = await warmPeer('process');
    for (const pid of children()) process.kill(pid, 'SIGKILL');
    await childrenGone();
    return call;
  },
  // Fails if it has fewer guards than an application that knew no shortage.
  guards: () => async () => {
    await host.run('return 1', { isolation: 'process' });
    assert.equal(JSON.stringify(host.stats().guards), process.env.GUARDS);
  },
  // The constructor fills its buffer and never returns, so without prlimit only the host's samples can stop it.
  greedyProcess: async () => {
    const source = `const length = 24e6;
      const endless = { length, get [length - 1]() { for (;;); } };
      export const fill = () => new Float64Array(Object.create(endless));`;
    const limits = { memoryMb: 16, timeoutMs: 20_000 };
    const peer = await host.load({ source }, { isolation: 'process', limits });
    let call;
    return () => (call ??= peer.call('fill'));
  },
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

async function useUpProcesses(leftFree) {
  const held = [];
  const start = () => spawn('sleep', ['30'], { stdio: 'ignore' }).on('error', () => {});
  for (let child = start(); child.pid !== undefined; child = start()) held.push(child);
  const end = (some) => Promise.all(some.map((child) => child.kill() && once(child, 'exit')));
  await end(held.splice(0, leftFree));
  return () => end(held);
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
  if (fault.startsWith('processes=')) return useUpProcesses(Number(fault.slice('processes='.length)));
  if (fault.startsWith('node=')) return replaceNode(fault.slice('node='.length));
  return /^\d+$/.test(fault) ? useUpDescriptors(Number(fault)) : replaceFile(...fault.split(':'));
}

const task = await TASKS[taskName]();
const attempt = () =>
  task().then(
    () => 'ok',
    (error) => `${error.name} ${error.code} ${error.message}`,
  );

const causing = causeFault();
// The other faults must begin before anything else can happen.
const mend = causing instanceof Promise ? await causing : causing;
const during = await Promise.all([attempt(), attempt(), attempt()]);
await mend();
const after = await attempt();
await host.close();
console.log(JSON.stringify({ during: [...new Set(during)], after }));
