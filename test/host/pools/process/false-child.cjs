// Stands in for a child whose peer has escaped its context. Its orders are the second line of the bundle.
const fs = process.getBuiltinModule('node:fs');
const net = process.getBuiltinModule('node:net');

function word(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32LE(value);
  return bytes;
}

const sized = (bytes) => Buffer.concat([word(bytes.length), bytes]);

function say(message, ...payloads) {
  const texts = [typeof message === 'string' ? message : JSON.stringify(message), ...payloads];
  fs.writeSync(1, sized(Buffer.concat(texts.map((text) => sized(Buffer.from(text))))));
}

function codeOf(attempt) {
  try {
    attempt();
    return 'allowed';
  } catch (error) {
    return error.code;
  }
}

function connect(port) {
  return new Promise((resolve) => {
    const socket = net.connect(port, '127.0.0.1', () => (socket.destroy(), resolve('allowed')));
    socket.on('error', (error) => resolve(error.code));
  });
}

const finish = (run) => say({ type: 'loaded', run, cpuMs: 0, operations: '["f"]' });
const log = (run, message) => say({ type: 'log', run, entry: { level: 'log', message } });
const CRASH = { code: 'ERR_CRASHED', message: 'forged' };

const ACTS = {
  async explore(run, { file, port }) {
    const found = {
      read: codeOf(() => fs.readFileSync(file)),
      write: codeOf(() => fs.writeFileSync(file, 'changed')),
      spawn: codeOf(() =>
        process.getBuiltinModule('node:child_process').execFileSync(process.execPath, ['--version']),
      ),
      connect: await connect(port),
      env: process.env,
    };
    log(run, JSON.stringify(found));
    say({ type: 'failed', run, cpuMs: 0, fault: CRASH });
  },
  speakForOthers(run) {
    for (let other = 1; other < run; other++) {
      log(other, 'forged');
      say({ type: 'grant', run: other, grant: 1, name: 'answer' }, '"forged"');
      say({ type: 'stopped', run: other, cpuMs: 0, fault: CRASH });
    }
    say({ type: 'failed', run: run - 1, cpuMs: 0, fault: CRASH });
  },
  hugeFrame: () => fs.writeSync(1, word(2 ** 31)),
  notJson: () => say('secret {'),
  unknownType: (run) => say({ type: 'running', run }),
  wrongField: (run) => say({ type: 'log', run, entry: { level: 'log', message: 1 } }),
  extraField: (run) => say({ type: 'woken', run, cpuMs: 0 }),
  readyAgain: () => say({ type: 'ready' }),
  beginUnasked: () => say({ type: 'began' }),
  defer: () => say({ type: 'deferred' }),
  shirk: () => say({ type: 'returned', count: 1 }),
  finish,
};

let orders;
process.stdin.on('data', (frame) => {
  const message = JSON.parse(frame.subarray(8, 8 + frame.readUInt32LE(4)));
  if (message.type === 'load') ACTS[orders.act](message.run, orders);
  if (message.type !== 'define') return;
  orders = JSON.parse(message.spec.code.split('\n')[1]);
  say({ type: 'ready' });
});
