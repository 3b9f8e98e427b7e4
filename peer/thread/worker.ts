/**
 * A sandbox thread. piscina starts it and gives it one task, which is to begin listening on a side port;
 * commands then arrive there in batches.
 * @module
 */
import { receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import { EventWriter } from '../../shared/event-ring.js';
import { BYTES_PER_MB } from '../../shared/limits.js';
import {
  Control,
  ticketAfter,
  unpack,
  type Packed,
  type ThreadLink,
  type ThreadMessage,
  type Ticketed,
} from '../../shared/thread-channel.js';
import { compileEngine } from './engine/binary.js';
import { runSteps, UNDISTURBED, type Steps } from './guard.js';
import { Parking } from './parking.js';
import { Sandbox } from './sandbox.js';
import { Turns } from './turns.js';

/** While commands keep coming, the host is woken this often, so that it can work on answers meanwhile. */
const ANNOUNCE_EVERY_MS = 0.5;

/** An idle thread listens this long without leaving its timeout, which the next command can then share. */
const LINGER_MS = 10;

/** An engine never gives memory back. One that has grown past this is replaced once the thread is idle. */
const ROOMY_ENGINE_BYTES = 32 * BYTES_PER_MB;
const RENEW_AFTER_IDLE_MS = 300;

/** V8 collects at once when this much memory is claimed outside its heap. It is never touched. */
const COLLECTION_PROMPT_BYTES = 256 * BYTES_PER_MB;

class Worker {
  readonly #link: ThreadLink<MessagePort>;
  readonly #binary: WebAssembly.Module;
  readonly #events: EventWriter;
  readonly #parking: Parking;
  readonly #turns: Turns;
  readonly #renewal = setTimeout(() => void this.#renewEngine(), RENEW_AFTER_IDLE_MS);
  #batch: ThreadMessage[] = [];
  #position = 0;
  #claimed: Ticketed | undefined;

  constructor(link: ThreadLink<MessagePort>, binary: WebAssembly.Module, sandbox: Sandbox) {
    this.#link = link;
    this.#binary = binary;
    this.#events = new EventWriter(link.events, (notice) => link.port.postMessage(notice));
    this.#parking = new Parking(link.parkedKib, link.slot);
    this.#turns = new Turns(sandbox, this.#parking, this.#events, link.control);
  }

  /** Works until the host has nothing more. */
  serve(batch: Packed[]): void {
    this.#batch = batch.map(unpack);
    this.#position = 0;
    while (!runSteps(this.#steps())) {
      // If no run was to blame, the same message is simply taken up again.
      if (this.#turns.failOverrun()) this.#position++;
    }
    this.#renewal.refresh();
  }

  *#steps(): Steps {
    do {
      let announcedAt = performance.now();
      for (; this.#position < this.#batch.length; this.#position++) {
        yield* this.#handle(this.#batch[this.#position] as ThreadMessage);
        if (performance.now() - announcedAt < ANNOUNCE_EVERY_MS) continue;
        this.#events.announce();
        announcedAt = performance.now();
      }
      yield UNDISTURBED;
      this.#events.announce();
    } while (this.#receive());
  }

  *#handle(message: ThreadMessage): Steps {
    if (message.type === 'define') this.#turns.define(message.spec);
    else if (message.type === 'forget') this.#turns.forget(message.peer);
    else if (message.type === 'drop') this.#parking.drop(message.run);
    else if (this.#claim(message)) yield* this.#turns.take(message.command, ticketAfter(message.previous));
  }

  /** Fails if the host has taken the command back. */
  #claim(message: Ticketed): boolean {
    const { previous } = message;
    const seen = Atomics.compareExchange(
      this.#link.control,
      Control.claimed,
      previous,
      ticketAfter(previous),
    );
    if (seen === previous) this.#claimed = message;
    return this.#claimed === message;
  }

  #receive(): boolean {
    const { port, control } = this.#link;
    const batches = Atomics.load(control, Control.batches);
    let received = receiveMessageOnPort(port);
    if (!received) {
      Atomics.wait(control, Control.batches, batches, LINGER_MS);
      received = receiveMessageOnPort(port);
    }
    this.#batch = ((received?.message ?? []) as Packed[]).map(unpack);
    this.#position = 0;
    this.#claimed = undefined;
    return this.#batch.length > 0;
  }

  async #renewEngine(): Promise<void> {
    this.#parking.freeSpareBays();
    if (this.#turns.sandbox.heap.bytes.length <= ROOMY_ENGINE_BYTES) return;
    const sandbox = await Sandbox.start(this.#binary);
    this.#parking.vacate(this.#turns.sandbox);
    this.#turns.sandbox = sandbox;
    // An idle thread would not collect the old engine for a long time.
    setImmediate(() => new ArrayBuffer(COLLECTION_PROMPT_BYTES));
  }
}

export default async function listen(link: ThreadLink<MessagePort>): Promise<void> {
  const binary = compileEngine();
  const worker = new Worker(link, binary, await Sandbox.start(binary));
  link.port.on('message', (batch: Packed[]) => worker.serve(batch));
}
