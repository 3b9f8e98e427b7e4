/**
 * The invocations of one use's callbacks that the peer has not been sent. The sandbox keeps a request open for them.
 * @module
 */
import Denque from 'denque';
import { WINDOW_LENGTH } from '../../../../shared/internal-requests.js';
import type { GrantMemory } from '../grant-memory.js';
import { brokenWorker } from '../machine/events.js';

export class InvocationQueue {
  readonly #lines = new Denque<string>();
  readonly #memory: GrantMemory;
  readonly #answer: (request: number, text: string) => void;
  #openRequest: number | undefined;
  #onEmpty: (() => void) | undefined;

  constructor(memory: GrantMemory, answer: (request: number, text: string) => void) {
    this.#memory = memory;
    this.#answer = answer;
  }

  /** Throws `ERR_MEMORY` if too much is waiting for the peer. */
  add(invocation: number, callback: number, inputs: string): void {
    const line = `${invocation} ${callback} ${inputs}`;
    this.#memory.claim(line.length);
    this.#lines.push(line);
    this.#send();
  }

  ask(request: number): void {
    if (this.#openRequest !== undefined) throw brokenWorker('asked twice for invocations');
    this.#openRequest = request;
    this.#send();
  }

  /** Calls `onEmpty` once all have been sent, since a grant need not await what it invokes. */
  close(onEmpty: () => void): void {
    this.#onEmpty = onEmpty;
    if (!this.#lines.isEmpty()) return;
    if (this.#openRequest !== undefined) this.#answer(this.#openRequest, '');
    onEmpty();
  }

  #send(): void {
    const request = this.#openRequest;
    if (request === undefined || this.#lines.isEmpty()) return;
    const batch: string[] = [];
    let length = 0;
    while (length < WINDOW_LENGTH && !this.#lines.isEmpty()) {
      const line = this.#lines.shift() as string;
      batch.push(line);
      length += line.length;
    }
    this.#memory.release(length);
    this.#openRequest = undefined;
    this.#answer(request, batch.join('\n'));
    if (this.#lines.isEmpty()) this.#onEmpty?.();
  }
}
