/**
 * A sandbox thread. piscina starts it and gives it one task, which is to begin listening on a side port;
 * commands then arrive there in batches.
 *
 * The timeout that stops a runaway built-in can fire at any point of this code too, as when the process is
 * paused. So each step either takes effect in one assignment or can be done again, and `#recover` puts right
 * what was cut short. A command is never run twice, and never lost.
 * @module
 */
import { receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import { EventWriter } from '../../shared/event-ring.js';
import { BYTES_PER_MB } from '../../shared/limits.js';
import {
  Control,
  ticketAfter,
  unpack,
  type Batch,
  type ThreadLink,
  type ThreadMessage,
  type Ticketed,
} from '../../shared/thread-channel.js';
import { compileEngine } from './engine/binary.js';
import { runSteps, UNDISTURBED, type Steps } from './vm-timeout.js';
import { Parking } from './parking.js';
import { Sandbox } from './sandbox.js';
import { CommandRunner } from './command-runner.js';

/** While commands keep coming, the host is woken this often, so that it can work on answers meanwhile. */
const ANNOUNCE_EVERY_MS = 0.5;

/** An idle thread listens this long without leaving its timeout, which the next command can then share. */
const LINGER_MS = 10;

/** An engine never gives memory back. One that has grown past this is replaced once the thread is idle. */
const ROOMY_ENGINE_BYTES = 32 * BYTES_PER_MB;
const RENEW_AFTER_IDLE_MS = 300;

/** V8 collects at once when this much memory is claimed outside its heap. It is never touched. */
const COLLECTION_PROMPT_BYTES = 256 * BYTES_PER_MB;

/** A batch, and how far the thread has got through it. */
interface Inbox {
  readonly number: number;
  readonly messages: ThreadMessage[];
  position: number;
}

class Worker {
  readonly #link: ThreadLink<MessagePort>;
  readonly #binary: WebAssembly.Module;
  readonly #events: EventWriter;
  readonly #parking: Parking;
  readonly #commands: CommandRunner;
  readonly #renewal = setTimeout(() => void this.#renewEngine(), RENEW_AFTER_IDLE_MS);
  #inbox: Inbox = { number: 0, messages: [], position: 0 };
  #isReceiving = false;
  /** The last ticket that this thread knows it has claimed. */
  #claimed = 0;

  constructor(link: ThreadLink<MessagePort>, binary: WebAssembly.Module, sandbox: Sandbox) {
    this.#link = link;
    this.#binary = binary;
    this.#events = new EventWriter(link.events, (notice) => link.port.postMessage(notice));
    this.#parking = new Parking(link.parkedKib, link.slot);
    this.#commands = new CommandRunner(sandbox, this.#parking, this.#events, link.control);
  }

  /** Works until the host has nothing more. */
  serve(batch: Batch): void {
    this.#store(batch);
    while (!runSteps(this.#steps())) this.#recover();
    this.#inbox.messages.length = 0;
    this.#renewal.refresh();
  }

  *#steps(): Steps {
    do {
      let announcedAt = performance.now();
      for (const inbox = this.#inbox; inbox.position < inbox.messages.length; inbox.position++) {
        yield* this.#handle(inbox.messages[inbox.position] as ThreadMessage);
        if (performance.now() - announcedAt < ANNOUNCE_EVERY_MS) continue;
        this.#events.announce();
        announcedAt = performance.now();
      }
      yield UNDISTURBED;
      this.#events.announce();
    } while (this.#receive());
  }

  /** Runs outside any timeout. The current message is then handled again, unless its command has been closed. */
  #recover(): void {
    this.#commands.recover();
    const { number, messages, position } = this.#inbox;
    Atomics.store(this.#link.control, Control.received, number);
    if (this.#isReceiving) this.#events.write({ type: 'resend' });
    this.#isReceiving = false;

    // A claim that was made but not noted looks like a command that the host took back. Giving it back suits both.
    const message = messages[position];
    if (message?.type !== 'command' || this.#claim(message)) return;
    this.#events.write({ type: 'deferred', run: message.command.run }, ticketAfter(message.previous));
  }

  *#handle(message: ThreadMessage): Steps {
    if (message.type === 'define') this.#commands.define(message.spec);
    else if (message.type === 'forget') this.#commands.forget(message.peer);
    else if (message.type === 'drop') this.#parking.drop(message.run);
    else if (this.#claim(message)) yield* this.#commands.take(message.command, ticketAfter(message.previous));
  }

  /** Fails if the host has taken the command back. */
  #claim({ previous }: Ticketed): boolean {
    const ticket = ticketAfter(previous);
    const seen = Atomics.compareExchange(this.#link.control, Control.claimed, previous, ticket);
    if (seen === previous) this.#claimed = ticket;
    return this.#claimed === ticket;
  }

  #receive(): boolean {
    const { port, control } = this.#link;
    const batches = Atomics.load(control, Control.batches);
    this.#isReceiving = true;
    let received = receiveMessageOnPort(port);
    if (!received) {
      Atomics.wait(control, Control.batches, batches, LINGER_MS);
      received = receiveMessageOnPort(port);
    }
    if (received) this.#store(received.message as Batch);
    this.#isReceiving = false;
    return received !== undefined;
  }

  /** Takes only the next batch in order. Any other is a repeat, or follows a lost one and will be sent again. */
  #store([number, messages]: Batch): void {
    if (number !== ticketAfter(this.#inbox.number)) return;
    this.#inbox = { number, messages: messages.map(unpack), position: 0 };
    Atomics.store(this.#link.control, Control.received, number);
  }

  async #renewEngine(): Promise<void> {
    this.#parking.freeSpareBays();
    if (this.#commands.sandbox.heap.bytes.length <= ROOMY_ENGINE_BYTES) return;
    // Starting reads files, which fails if the application has no descriptor free. The old engine still works.
    const sandbox = await Sandbox.start(this.#binary).catch(() => undefined);
    if (!sandbox) return;
    this.#parking.vacate(this.#commands.sandbox);
    this.#commands.sandbox = sandbox;
    // An idle thread would not collect the old engine for a long time.
    setImmediate(() => new ArrayBuffer(COLLECTION_PROMPT_BYTES));
  }
}

export default async function listen(link: ThreadLink<MessagePort>): Promise<void> {
  const binary = compileEngine();
  const worker = new Worker(link, binary, await Sandbox.start(binary));
  link.port.on('message', (batch: Batch) => worker.serve(batch));
}
