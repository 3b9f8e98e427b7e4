/**
 * `MessageChannel` and `MessagePort`. Each message is delivered by an immediate, so a call waits for the messages
 * that are on their way, and never for a port that is merely open.
 * @module
 */
import type { Event } from '../dom-events/event.js';
import type { Callback } from '../dom-events/event-target.js';
import { domException, load, scope } from '../web-idl/neighbours.js';
import {
  defineInterface,
  illegalConstructor,
  isObject,
  requireArguments,
  tagOf,
} from '../web-idl/web-idl.js';
import type { EventClass } from './event-classes.js';

/** One end of a channel. A transfer hands it to a new port. */
interface End {
  other: End | undefined;
  inbox: (Event | 'close')[];
  /** Tells the port that holds this end that its inbox has changed. */
  wake: () => void;
}

type NodeListener = (data: unknown) => void;

export interface Ports {
  MessageChannel: unknown;
  MessagePort: unknown;
  /** Gives the port that takes the place of this one, and a function that makes it so. */
  preparePortTransfer: (port: object) => [object, () => void];
}

function newEnd(): End {
  return { other: undefined, inbox: [], wake: () => undefined };
}

export function definePorts(MessageEvent: EventClass): Ports {
  const { Event, EventTarget, defineEventHandler, fireEvent } = load('dom-events');
  const PERMIT = Symbol();
  let preparePortTransfer!: Ports['preparePortTransfer'];

  class MessagePort extends EventTarget {
    #end!: End;
    #isStarted = false;
    /** The run in which a delivery is due. One that has ended, such as the top level, took its immediate with it. */
    #scheduledIn: object | undefined;
    #isDetached = false;
    #hasRef = false;
    /** The listeners that were added in Node's way, which get a message's data in place of its event. */
    readonly #adapters = new WeakMap<NodeListener, Callback>();

    constructor(permit?: symbol, end = newEnd()) {
      if (permit !== PERMIT) throw illegalConstructor();
      super();
      this.#hold(end);
    }

    static {
      preparePortTransfer = (given) => {
        const port = given as MessagePort;
        if (port.#isDetached)
          throw domException('MessagePort in transfer list is already detached', 'DataCloneError');
        const successor = new MessagePort(PERMIT);
        function commit(): void {
          successor.#hold(port.#end);
          port.#hold(newEnd());
          port.close();
        }
        return [successor, commit];
      };
    }

    postMessage(message: unknown, options?: Iterable<unknown> | { transfer?: Iterable<unknown> }): void {
      requireArguments(arguments.length, 'message');
      const transfer = [
        ...((isObject(options) && Symbol.iterator in options ? options : options?.transfer) ?? []),
      ];
      if (transfer.includes(this)) throw domException('Transfer list contains source port', 'DataCloneError');
      const sent = [message, transfer.filter((item) => tagOf(item) === 'MessagePort')];
      const [data, ports] = load('structured-clone').structuredClone(sent, { transfer }) as unknown[];
      const event = new MessageEvent('message', { data, ports });
      if (data === undefined) Object.defineProperty(event, 'data', { value: undefined });
      this.#end.other?.inbox.push(event);
      this.#end.other?.wake();
    }

    start(): void {
      this.#isStarted = true;
      this.#schedule();
    }

    /** The other port still gets what was sent before. */
    close(): void {
      if (this.#isDetached) return;
      this.#isDetached = true;
      const { other } = this.#end;
      this.#end.inbox = [];
      for (const end of other ? [this.#end, other] : [this.#end]) {
        end.other = undefined;
        end.inbox.push('close');
        end.wake();
      }
    }

    /** As in Node, listening for messages starts the port. */
    override addEventListener(
      ...inputs: Parameters<InstanceType<typeof EventTarget>['addEventListener']>
    ): void {
      super.addEventListener(...inputs);
      if (inputs[0] !== 'message') return;
      this.#hasRef = true;
      this.start();
    }

    on(type: string, listener: NodeListener): this {
      this.addEventListener(type, this.#adapterOf(listener));
      return this;
    }

    once(type: string, listener: NodeListener): this {
      this.addEventListener(type, this.#adapterOf(listener), { once: true });
      return this;
    }

    off(type: string, listener: NodeListener): this {
      this.removeEventListener(type, this.#adapterOf(listener));
      return this;
    }

    addListener(type: string, listener: NodeListener): this {
      return this.on(type, listener);
    }

    removeListener(type: string, listener: NodeListener): this {
      return this.off(type, listener);
    }

    ref(): void {
      this.#hasRef = true;
    }

    unref(): void {
      this.#hasRef = false;
    }

    hasRef(): boolean {
      return this.#hasRef;
    }

    #adapterOf(listener: NodeListener): Callback {
      const adapter =
        this.#adapters.get(listener) ?? ((event) => listener.call(this, Reflect.get(event, 'data')));
      this.#adapters.set(listener, adapter);
      return adapter;
    }

    #hold(end: End): void {
      this.#end = end;
      end.wake = () => this.#schedule();
    }

    get #canDeliver(): boolean {
      const [next] = this.#end.inbox;
      return next === 'close' || (next !== undefined && this.#isStarted);
    }

    #schedule(): void {
      const run = scope.currentRun();
      if (this.#scheduledIn === run || !this.#canDeliver) return;
      this.#scheduledIn = run;
      setImmediate(() => this.#deliver());
    }

    #deliver(): void {
      this.#scheduledIn = undefined;
      if (!this.#canDeliver) return;
      const next = this.#end.inbox.shift() as Event | 'close';
      if (next === 'close') this.#isDetached = true;
      this.#schedule();
      fireEvent(this, next === 'close' ? new Event('close') : next);
    }
  }

  class MessageChannel {
    readonly port1: MessagePort;
    readonly port2: MessagePort;

    constructor() {
      const [first, second] = [newEnd(), newEnd()];
      first.other = second;
      second.other = first;
      this.port1 = new MessagePort(PERMIT, first);
      this.port2 = new MessagePort(PERMIT, second);
    }
  }

  defineEventHandler(MessagePort, 'message');
  defineEventHandler(MessagePort, 'messageerror');
  defineInterface(MessagePort);
  return { MessageChannel, MessagePort, preparePortTransfer };
}
