// One tenant's plugins, store, secrets and quotas. Its grants are made from these alone, so no
// argument of a plugin's can name another tenant.
import { EventEmitter } from 'node:events';
import { readFileSync } from 'node:fs';
import { buildPeer } from 'peerward';
import { methods } from 'peerward/grants';
import { Refusal } from './errors.js';
import { Store } from './store.js';

const provide = { 'platform:sdk': readFileSync(new URL('sdk.ts', import.meta.url), 'utf8') };
const QUOTA = { cpuMs: 60_000, concurrency: 4, plugins: 20, versions: 10, secrets: 20 };
const LIMITS = { timeoutMs: 60_000, cpuMs: 5000 };

export class Tenant {
  /** Emits `entry` for each log line of the tenant's plugins. */
  logs = new EventEmitter().setMaxListeners(0);
  usage = { cpuMs: 0, running: 0 };
  #plugins = new Map();
  #secrets = new Map();
  #changing = false;

  constructor(host, name, { isolation, quota, store = new Store() } = {}) {
    Object.assign(this, { host, name, isolation, store, quota: { ...QUOTA, ...quota } });
  }

  upload(name, { files, entry }) {
    return this.#change(async () => {
      const versions = this.#plugins.get(name)?.versions ?? [];
      if (versions.length === 0 && this.#plugins.size >= this.quota.plugins) {
        throw new Refusal(422, `You may have ${this.quota.plugins} plugins.`);
      }
      const built = await buildPeer({ files, entry }, { provide, modules: [] }).catch((error) => {
        throw error.code === 'ERR_OPTIONS' ? new Refusal(422, error.message) : error;
      });
      return this.#activate(name, [...versions, built].slice(-this.quota.versions));
    });
  }

  rollBack(name) {
    return this.#change(() => {
      const { versions } = this.#plugin(name);
      if (versions.length === 1) throw new Refusal(409, `${name} has no earlier version.`);
      return this.#activate(name, versions.slice(0, -1));
    });
  }

  setSecret(name, value) {
    return this.#change(async () => {
      if (typeof value !== 'string' || value.length < 8 || value.length > 4096) {
        throw new Refusal(422, 'A secret must be a string of 8 to 4,096 characters.');
      }
      if (!this.#secrets.has(name) && this.#secrets.size >= this.quota.secrets) {
        throw new Refusal(422, `You may have ${this.quota.secrets} secrets.`);
      }
      this.#secrets.set(name, value);
      // A peer is told at its load what to redact.
      for (const [plugin, { versions }] of this.#plugins) await this.#activate(plugin, versions);
    });
  }

  /** Gives `use` a plugin's peer and the options for one call. `use` resolves to the call's result. */
  async run(name, use) {
    const { peer } = this.#plugin(name);
    const cpuMs = this.#cpuAllowance();
    if (this.usage.running >= this.quota.concurrency) {
      throw new Refusal(429, `You may run ${this.quota.concurrency} calls at once.`);
    }
    const onLog = (entry) => this.logs.emit('entry', { plugin: name, ...entry });
    this.usage.running++;
    try {
      const result = await use(peer, { limits: { cpuMs }, onLog });
      this.usage.cpuMs += result.receipt.cpuMs;
      return result;
    } catch (error) {
      this.usage.cpuMs += error.receipt?.cpuMs ?? 0;
      throw error;
    } finally {
      this.usage.running--;
    }
  }

  #plugin(name) {
    if (!this.#plugins.has(name)) throw new Refusal(404, `You have no plugin named ${name}.`);
    return this.#plugins.get(name);
  }

  #cpuAllowance() {
    const left = Math.floor(this.quota.cpuMs - this.usage.cpuMs);
    if (left < 1) throw new Refusal(429, 'You have used all your processor time.');
    return Math.min(left, LIMITS.cpuMs);
  }

  /** Allows one change at a time, so that none is lost and no tenant fills the queue of builds. */
  async #change(work) {
    if (this.#changing) throw new Refusal(409, 'Wait for your previous change to finish.');
    this.#cpuAllowance();
    this.#changing = true;
    try {
      return await work();
    } finally {
      this.#changing = false;
    }
  }

  /** Loads the last of `versions`. If that fails, the version in use stays. */
  async #activate(name, versions) {
    const secrets = new Map(this.#secrets);
    const options = {
      name: `${this.name}/${name}`,
      isolation: this.isolation,
      values: 'structured',
      limits: { ...LIMITS, cpuMs: this.#cpuAllowance() },
      secrets: [...secrets.values()],
      grants: {
        kv: methods(this.store, ['get', 'set', 'entries', 'transaction']),
        secrets: methods(secrets, ['get']),
      },
    };
    const peer = await this.host.load(versions.at(-1), options).catch((error) => {
      this.usage.cpuMs += error.loadCpuMs ?? 0;
      throw error;
    });
    this.usage.cpuMs += peer.loadCpuMs;
    // Calls that are running finish on the old version.
    void this.#plugins.get(name)?.peer.close();
    this.#plugins.set(name, { peer, versions });
    return { digest: peer.digest, operations: peer.operations };
  }
}
