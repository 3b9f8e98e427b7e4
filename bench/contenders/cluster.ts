/**
 * A NATS broker on loopback with workers, each a process of its own.
 * @module
 */
import { spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { createHost, type Host } from 'peerward';
import { natsPool } from 'peerward/nats';
import { NotInstalled, TIMEOUT_MS } from './contender.js';

const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

/** Debian puts the broker where a user's PATH may not look. */
const ENV = { ...process.env, PATH: `${process.env.PATH}${delimiter}/usr/sbin` };

export async function kill(child: ChildProcess): Promise<void> {
  if (child.kill('SIGKILL')) await once(child, 'exit');
}

export class Cluster {
  servers = '';
  broker!: ChildProcess;
  readonly workers: ChildProcess[] = [];
  readonly #folder = mkdtempSync(join(tmpdir(), 'peerward-bench-'));
  readonly #key = randomBytes(32);
  readonly #children: ChildProcess[] = [];

  static async start(): Promise<Cluster> {
    if (spawnSync('nats-server', ['--version'], { env: ENV }).status !== 0)
      throw new NotInstalled('nats-server');
    const cluster = new Cluster();
    await cluster.startBroker();
    return cluster;
  }

  /** Resolves once the process has printed `ready`. */
  async spawn(program: string, args: string[], ready: RegExp): Promise<[ChildProcess, string]> {
    const child = spawn(program, args, { env: ENV, stdio: ['ignore', 'pipe', 'pipe'] });
    this.#children.push(child);
    let output = '';
    return new Promise((resolve, reject) => {
      const hear = (chunk: Buffer): void => {
        const match = ready.exec((output += String(chunk)));
        if (match) resolve([child, match[1] ?? '']);
      };
      for (const stream of [child.stdout, child.stderr]) stream.on('data', hear);
      child.on('close', () => reject(new Error(output)));
    });
  }

  async startBroker(): Promise<void> {
    const args = ['-a', '127.0.0.1', '-p', this.servers.split(':')[1] ?? '-1'];
    [this.broker, this.servers] = await this.spawn('nats-server', args, /connections on (\S+)[^]*is ready/);
  }

  /** A host that has met `count` new workers, of one thread each. */
  async hostWith(count: number): Promise<Host> {
    const keyFile = join(this.#folder, 'key');
    writeFileSync(keyFile, this.#key.toString('hex'));
    const args = [CLI, 'worker', '--nats', this.servers, '--key', keyFile, '--workers', '1'];
    while (this.workers.length < count)
      this.workers.push((await this.spawn(process.execPath, args, /^ready/))[0]);
    const host = createHost({
      pool: natsPool({ servers: this.servers, key: this.#key }),
      limits: { timeoutMs: TIMEOUT_MS },
    });
    await host.run('');
    while (host.stats().workers < count) await sleep(10);
    return host;
  }

  async close(): Promise<void> {
    await Promise.all(this.#children.map(kill));
    rmSync(this.#folder, { recursive: true });
  }
}
