/**
 * What the guest code of streams and callbacks may ask of its run. `shared/internal-requests.ts` has the requests.
 * @module
 */
import type { Bridge } from './bridge.js';
import type { HandleUses } from './handle-uses.js';

export interface HostLink {
  readonly bridge: Bridge;
  /** A request in the background does not keep the call alive after its return, unless `keepCallAlive` is called. */
  ask(
    name: string,
    text: string,
    options?: { isBackground: true },
  ): { request: number; answer: Promise<string> };
  keepCallAlive(request: number): void;
  /** For a request that gets no answer. */
  tell(name: string, text: string): void;
}

/** Reads and writes values in one of the run's codecs. */
export interface ValueChannel {
  decode(text: string, subject: string, isPlain: boolean): unknown;
  /** As `HostLink.tell`. Gives the length of the value's text. */
  tell(name: string, value: unknown, subject: string): number;
}

/** The lazy module for streams. */
export interface HostStreamsModule {
  /** Gives nothing for a token that is not a stream's. */
  streamFor(token: string, link: HostLink, channel: ValueChannel): object | undefined;
  /** Sends what `result` yields, if it is a stream, and gives the call's value. */
  sendYielded(result: unknown, link: HostLink, channel: ValueChannel): Promise<unknown>;
}

export type PeerFunction = (...inputs: unknown[]) => unknown;

/** What a use's callbacks threw, which the peer gets back if the grant rethrows it. */
export type ThrownByInvocation = Map<number, unknown>;

export interface CallbackLink {
  run: HostLink;
  handleUses: HandleUses;
  channel: ValueChannel;
  /** Gives a `ThrownDetail` as JSON text. */
  describe: (thrown: unknown) => string;
}

/** The lazy module for callbacks. */
export interface CallbacksModule {
  /** Runs the callbacks of the use with this number whenever the host invokes them. */
  serve(request: number, callbacks: PeerFunction[], link: CallbackLink): ThrownByInvocation;
}

/** Each loads its module when it is first needed. */
export interface LinkedModules {
  streams(): HostStreamsModule;
  callbacks(): CallbacksModule;
}
