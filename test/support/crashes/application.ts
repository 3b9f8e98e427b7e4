/**
 * The parent's end of `job-process.js`.
 * @module
 */
import { type ChildProcess, fork } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import type { Job } from 'peerward/jobs';
import type { Bank, EffectRequest } from './bank.js';

type Message =
  | { type: 'ready' | 'point' }
  | { type: 'effect'; number: number; request: EffectRequest }
  | { type: 'reply'; number: number; outcome: string };

/** The process was killed or paused before it replied. What it was asked to do may have happened, or may yet. */
export class NoReply extends Error {}

/** Emits `point` when a watched job reaches one. */
export class Application extends EventEmitter {
  state: 'starting' | 'running' | 'paused' | 'ended' = 'starting';
  readonly #child: ChildProcess;
  readonly #closed: Promise<unknown>;
  readonly #waiting = new Map();
  #commandCount = 0;

  constructor(program: URL, settings: object, bank: Bank) {
    super();
    this.#child = fork(program, [JSON.stringify(settings)], { execArgv: [] });
    this.#closed = once(this.#child, 'close').then(([code, signal]) => {
      if (this.state !== 'ended') bank.faults.push(`a process ended by itself, with ${signal ?? code}`);
      this.#giveUpWaiting('ended');
    });
    this.#child.on('message', (message) => this.#hear(message as Message, bank));
  }

  async ready(): Promise<this> {
    if (this.state === 'starting') await Promise.race([once(this, 'ready'), this.#closed]);
    if (this.state === 'ended') throw new Error('the process ended before it had opened the store');
    return this;
  }

  ask<Reply = Job | undefined>(name: string, ...args: unknown[]): Promise<Reply> {
    if (this.state !== 'running') return Promise.reject(new NoReply(`the process is ${this.state}`));
    return new Promise((resolve, reject) => {
      this.#waiting.set(++this.#commandCount, { resolve, reject });
      this.#send({ type: 'command', number: this.#commandCount, name, args });
    });
  }

  /** Resolves once the bank has heard all that the process sent. */
  async kill(): Promise<void> {
    this.state = 'ended';
    this.#child.kill('SIGKILL');
    await this.#closed;
  }

  pause(): void {
    this.#child.kill('SIGSTOP');
    this.#giveUpWaiting('paused');
  }

  continue(): void {
    if (this.state !== 'paused') return;
    this.state = 'running';
    this.#child.kill('SIGCONT');
  }

  /** Resolves once the process has replied to every command, even those that the parent gave up on. */
  async finishCommands(): Promise<void> {
    while (this.#waiting.size > 0) await once(this, 'reply');
  }

  #giveUpWaiting(state: 'paused' | 'ended'): void {
    this.state = state;
    for (const { reject } of this.#waiting.values()) reject(new NoReply(`the process is ${state}`));
  }

  #send(message: object): void {
    // A message to a process that was just killed fails, and its end is handled where it closes.
    this.#child.send(message, () => undefined);
  }

  #hear(message: Message, bank: Bank): void {
    if (message.type === 'ready' && this.state === 'starting') this.state = 'running';
    if (message.type === 'effect') {
      this.#send({ type: 'ticket', number: message.number, ticket: bank.perform(message.request) });
    }
    if (message.type === 'reply') {
      const { value, error } = JSON.parse(message.outcome);
      const { resolve, reject } = this.#waiting.get(message.number);
      this.#waiting.delete(message.number);
      if (error) reject(Object.assign(new Error(error.message), error));
      else resolve(value);
    }
    this.emit(message.type, message);
  }
}
