/**
 * The sandbox's end of a run's callbacks. Each invocation has a number, which the engine carries on to every promise
 * job that descends from it. A grant that is used there is sent with that number.
 * @module
 */
import { CallbackRequest } from '../../../../shared/internal-requests.js';
import type { CallbackLink, CallbacksModule, PeerFunction, ThrownByInvocation } from '../../host-link.js';
import type { Install } from '../../lazy-modules/scope.js';

// Taken now, because a peer may replace it later.
const { apply } = Reflect;

/** For one use. If the grant rethrows a later error, the peer gets a copy of it. */
const MAX_KEPT_ERRORS = 1000;

class UseCallbacks {
  readonly thrown: ThrownByInvocation = new Map();
  readonly #callbacks: PeerFunction[];
  readonly #link: CallbackLink;

  constructor(callbacks: PeerFunction[], link: CallbackLink) {
    this.#callbacks = callbacks;
    this.#link = link;
  }

  /** Runs until the use has ended. It is the use that keeps the call alive. */
  async serve(request: number): Promise<void> {
    const { run } = this.#link;
    for (;;) {
      const batch = await run.ask(CallbackRequest.invocations, `${request}`, { isBackground: true }).answer;
      if (batch === '') return;
      for (const line of batch.split('\n')) {
        const [invocation = '', place = ''] = line.split(' ', 2);
        run.bridge.enterInvocation(+invocation);
        void this.#invoke(+invocation, +place, line.slice(invocation.length + place.length + 2));
      }
      run.bridge.enterInvocation(0);
    }
  }

  async #invoke(invocation: number, place: number, text: string): Promise<void> {
    const { run, handleUses, channel, describe } = this.#link;
    try {
      const inputs = channel.decode(text, "a callback's arguments", false) as unknown[];
      const result: unknown = await apply(this.#callbacks[place] as PeerFunction, undefined, inputs);
      // Otherwise a transaction would commit a part of the writes that its callback did not await.
      for (let uses = handleUses.whenAnswered(invocation); uses; uses = handleUses.whenAnswered(invocation)) {
        await uses;
        await run.ask(CallbackRequest.pause, '', { isBackground: true }).answer;
      }
      channel.tell(CallbackRequest.returned + invocation, result, "a callback's result");
    } catch (error) {
      if (this.thrown.size < MAX_KEPT_ERRORS) this.thrown.set(invocation, error);
      run.tell(CallbackRequest.threw + invocation, describe(error));
    }
  }
}

function serve(request: number, callbacks: PeerFunction[], link: CallbackLink): ThrownByInvocation {
  const use = new UseCallbacks(callbacks, link);
  void use.serve(request);
  return use.thrown;
}

export const install: Install = () => ({ serve }) satisfies CallbacksModule;
