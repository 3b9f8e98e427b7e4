import { spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';

// Debian puts it where a user's PATH may not look.
const env = { ...process.env, PATH: `${process.env.PATH}${delimiter}/usr/sbin` };

export const hasBroker = spawnSync('nats-server', ['--version'], { env }).status === 0;

/** A broker on loopback and its workers, each a real process. */
export class TestCluster {
  readonly folder = mkdtempSync(join(tmpdir(), 'peerward-nats-'));
  readonly key = randomBytes(32);
  servers = '';
  #children = [];
  #broker;

  async #start(program, args, ready: RegExp) {
    const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
    const exited = once(child, 'exit').then(([code]) => code);
    const stop = (signal: NodeJS.Signals = 'SIGKILL') => (child.kill(signal), exited);
    this.#children.push(stop);
    let output = '';
    const match = await new Promise<RegExpExecArray>((done, fail) => {
      const hear = (chunk) => ready.test((output += chunk)) && done(ready.exec(output));
      for (const stream of [child.stdout, child.stderr]) stream.on('data', hear);
      child.on('close', () => fail(new Error(output)));
    });
    return { child, match, stop, output: () => output };
  }

  /** Started again, it has the same port. */
  async startBroker(settings = '') {
    const config = join(this.folder, 'nats.conf');
    writeFileSync(config, `listen: "127.0.0.1:${this.servers.split(':')[2] ?? -1}"\n${settings}\n`);
    this.#broker = await this.#start(
      'nats-server',
      ['-c', config],
      /connections on (127\.0\.0\.1:\d+)[^]*is ready/,
    );
    this.servers = `nats://${this.#broker.match[1]}`;
    return this;
  }

  get broker() {
    return this.#broker;
  }

  killBroker() {
    return this.#broker.stop();
  }

  keyFile(key = this.key) {
    const file = join(this.folder, key.toString('hex', 0, 4));
    writeFileSync(file, key.toString('hex'));
    return file;
  }

  startWorker({ threads = 1, key = this.key, flags = [] as string[] } = {}) {
    const args = [
      'worker',
      '--nats',
      this.servers,
      '--key',
      this.keyFile(key),
      '--workers',
      String(threads),
      ...flags,
    ];
    return this.#start(process.execPath, [resolve('dist/cli.js'), ...args], /^ready/m);
  }

  async close() {
    await Promise.all(this.#children.map((stop) => stop()));
    rmSync(this.folder, { recursive: true, force: true });
  }
}
