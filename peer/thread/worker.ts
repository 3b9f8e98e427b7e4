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
import { compileEngine, type EngineBinary } from './engine/binary.js';
import { Parking } from './parking.js';
import { Sandbox } from './sandbox.js';
import { CommandRunner } from './command-runner.js';

/** While commands keep coming, the host is woken this often, so that it can work on answers meanwhile. */
const ANNOUNCE_EVERY_MS = 0.5;

/** An idle thread listens this long before it goes back to its event loop, which is slower to wake. */
const LINGER_MS = 10;

/** An engine never gives memory back. One that has grown past this is replaced once the thread is idle. */
const ROOMY_ENGINE_BYTES = 32 * BYTES_PER_MB;
const RENEW_AFTER_IDLE_MS = 300;

/** V8 collects at once when this much memory is claimed outside its heap. It is never touched. */
const COLLECTION_PROMPT_BYTES = 256 * BYTES_PER_MB;

class Worker {
  readonly #link: ThreadLink<MessagePort>;
  readonly #binary: EngineBinary;
  readonly #events: EventWriter;
  readonly #parking: Parking;
  readonly #commands: CommandRunner;
  readonly #renewal = setTimeout(() => void this.#renewEngine(), RENEW_AFTER_IDLE_MS);

  constructor(link: ThreadLink<MessagePort>, binary: EngineBinary, sandbox: Sandbox) {
    this.#link = link;
    this.#binary = binary;
    this.#events = new EventWriter(link.events, (notice) => link.port.postMessage(notice));
    this.#parking = new Parking(link.parkedKib, link.slot);
    this.#commands = new CommandRunner(sandbox, this.#parking, (event) => this.#events.write(event), link);
  }

  /** Works until the host has nothing more. */
  serve(first: Packed[]): void {
    for (let batch: Packed[] | undefined = first; batch; batch = this.#receive()) {
      let announcedAt = performance.now();
      for (const message of batch) {
        this.#handle(unpack(message));
        if (performance.now() - announcedAt < ANNOUNCE_EVERY_MS) continue;
        this.#events.announce();
        announcedAt = performance.now();
      }
      this.#events.announce();
    }
    this.#renewal.refresh();
  }

  #handle(message: ThreadMessage): void {
    if (message.type === 'define') this.#commands.define(message.spec);
    else if (message.type === 'forget') this.#commands.forget(message.peer);
    else if (message.type === 'drop') this.#parking.drop(message.run);
    else this.#take(message);
  }

  /** Does nothing if the host has taken the command back. */
  #take({ previous, command }: Ticketed): void {
    const ticket = ticketAfter(previous);
    if (Atomics.compareExchange(this.#link.control, Control.claimed, previous, ticket) !== previous) return;
    this.#events.write(this.#commands.take(command, ticket));
  }

  #receive(): Packed[] | undefined {
    const { port, control } = this.#link;
    const batches = Atomics.load(control, Control.batches);
    let received = receiveMessageOnPort(port);
    if (!received) {
      Atomics.wait(control, Control.batches, batches, LINGER_MS);
      received = receiveMessageOnPort(port);
    }
    return received?.message as Packed[] | undefined;
  }

  async #renewEngine(): Promise<void> {
    this.#parking.freeSpareBays();
    if (this.#commands.sandbox.heap.bytes.length <= ROOMY_ENGINE_BYTES) return;
    // Starting reads files, which fails if the application has no descriptor free. The old engine still works.
    const sandbox = await Sandbox.start(this.#binary, this.#link.verifiesResets).catch(() => undefined);
    if (!sandbox) return;
    this.#parking.vacate(this.#commands.sandbox);
    this.#commands.sandbox = sandbox;
    // An idle thread would not collect the old engine for a long time.
    setImmediate(() => new ArrayBuffer(COLLECTION_PROMPT_BYTES));
  }
}

export default async function listen(link: ThreadLink<MessagePort>): Promise<void> {
  const binary = compileEngine(new URL('./guest/', import.meta.url));
  const worker = new Worker(link, binary, await Sandbox.start(binary, link.verifiesResets));
  link.port.on('message', (batch: Packed[]) => worker.serve(batch));
}
