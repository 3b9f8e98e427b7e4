/**
 * The slow tasks of one run: checks each request, queues it, and hands its answer and its time to the run.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { refuseSlowTask, SLOW_TASK_MARK } from '../../../shared/slow-tasks.js';
import { encodeValue } from '../../../shared/values/encode.js';
import { nodeBase64 } from '../../../shared/values/node-base64.js';
import type { Arrival, GrantEvent } from '../../../shared/worker-messages.js';
import type { Redactor } from '../../support/redaction/redactor.js';
import { failureOf } from '../call/grant-failure.js';
import { brokenWorker } from '../call/machine/events.js';
import { SLOW_TASKS } from './index.js';
import { enqueue, withdraw, type Job } from './task-queue.js';
import type { SlowTask } from './task.js';

export class RunTasks {
  readonly #peer: number;
  readonly #redactor: Redactor;
  readonly #unanswered = new Set<Job>();
  #count = 0;

  constructor(peer: number, redactor: Redactor) {
    this.#peer = peer;
    this.#redactor = redactor;
  }

  get isWaiting(): boolean {
    return this.#unanswered.size > 0;
  }

  /** Throws if the request must end the run. */
  accept({ name, input }: GrantEvent): SlowTask {
    const refusal = refuseSlowTask(this.#count++, input);
    if (refusal) throw new PeerwardError(refusal.code, refusal.message);
    const task = SLOW_TASKS.get(name.slice(SLOW_TASK_MARK.length));
    if (!task) throw brokenWorker('asked for a task that does not exist');
    return task;
  }

  /** `answer` is not called once the run has ended. It must not throw. */
  start(grant: number, work: () => Promise<unknown>, answer: (arrival: Arrival, ms: number) => void): void {
    const job: Job = async () => {
      const startedAt = performance.now();
      const arrival = await this.#arrivalOf(grant, work);
      if (this.#unanswered.delete(job)) answer(arrival, performance.now() - startedAt);
    };
    this.#unanswered.add(job);
    enqueue(this.#peer, job);
  }

  end(): void {
    for (const job of this.#unanswered) withdraw(this.#peer, job);
    this.#unanswered.clear();
  }

  async #arrivalOf(grant: number, work: () => Promise<unknown>): Promise<Arrival> {
    try {
      return { kind: 'answer', grant, value: encodeValue(await work(), 'the answer', nodeBase64) };
    } catch (thrown) {
      return { kind: 'failure', grant, failure: failureOf(thrown, this.#redactor) };
    }
  }
}
