/**
 * `Event` and `CustomEvent`.
 * @module
 */
import { scope } from '../web-idl/neighbours.js';
import { defineConstants, defineInterface, optionsOf, requireArguments, toText } from '../web-idl/web-idl.js';

/** What changes while an event is dispatched. */
export interface DispatchState {
  target: object | null;
  isDispatching: boolean;
  isInPassiveListener: boolean;
  isStopped: boolean;
  isTrusted: boolean;
}

/** Gives nothing for a value that is no event. */
export let stateOf: (event: object) => DispatchState | undefined;

export class Event {
  #type: string;
  #bubbles: boolean;
  #cancelable: boolean;
  readonly #composed: boolean;
  readonly #timeStamp = scope.callWorker('performance.now') as number;
  #isPrevented = false;
  #cancelsBubble = false;
  readonly #state: DispatchState = {
    target: null,
    isDispatching: false,
    isInPassiveListener: false,
    isStopped: false,
    isTrusted: false,
  };

  constructor(type: string, init?: EventInit | null) {
    requireArguments(arguments.length, 'type');
    const { bubbles, cancelable, composed } = optionsOf(init);
    this.#type = toText(type);
    this.#bubbles = Boolean(bubbles);
    this.#cancelable = Boolean(cancelable);
    this.#composed = Boolean(composed);
  }

  static {
    stateOf = (event) => (#state in event ? event.#state : undefined);
  }

  get type(): string {
    return this.#type;
  }

  get bubbles(): boolean {
    return this.#bubbles;
  }

  get cancelable(): boolean {
    return this.#cancelable;
  }

  get composed(): boolean {
    return this.#composed;
  }

  get timeStamp(): number {
    return this.#timeStamp;
  }

  get isTrusted(): boolean {
    return this.#state.isTrusted;
  }

  get target(): object | null {
    return this.#state.target;
  }

  get srcElement(): object | null {
    return this.#state.target;
  }

  get currentTarget(): object | null {
    return this.#state.isDispatching ? this.#state.target : null;
  }

  get eventPhase(): number {
    return this.#state.isDispatching ? 2 : 0;
  }

  get defaultPrevented(): boolean {
    return this.#cancelable && this.#isPrevented;
  }

  get returnValue(): boolean {
    return !this.defaultPrevented;
  }

  get cancelBubble(): boolean {
    return this.#cancelsBubble;
  }

  set cancelBubble(cancels: boolean) {
    if (cancels) this.#cancelsBubble = true;
  }

  composedPath(): unknown[] {
    return this.#state.isDispatching ? [this.#state.target] : [];
  }

  preventDefault(): void {
    if (!this.#state.isInPassiveListener) this.#isPrevented = true;
  }

  stopPropagation(): void {
    this.#cancelsBubble = true;
  }

  stopImmediatePropagation(): void {
    this.#cancelsBubble = this.#state.isStopped = true;
  }

  initEvent(type: string, bubbles = false, cancelable = false): void {
    if (this.#state.isDispatching) return;
    this.#type = toText(type);
    this.#bubbles = Boolean(bubbles);
    this.#cancelable = Boolean(cancelable);
  }
}

export class CustomEvent extends Event {
  readonly #detail: unknown;

  constructor(...inputs: [type: string, init?: CustomEventInit<unknown> | null]) {
    super(...inputs);
    this.#detail = inputs[1]?.detail ?? null;
  }

  get detail(): unknown {
    return this.#detail;
  }
}

defineInterface(Event, ['type', 'defaultPrevented', 'cancelable', 'timeStamp']);
defineConstants(Event, { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 });
defineInterface(CustomEvent);
