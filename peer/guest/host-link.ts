/**
 * What the guest code of streams may ask of its run. `shared/internal-requests.ts` has the requests.
 * @module
 */

export interface HostLink {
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

/** The lazy module that does the work. */
export interface HostStreamsModule {
  /** Gives nothing for a token that is not a stream's. */
  streamFor(token: string, link: HostLink, channel: ValueChannel): object | undefined;
  /** Sends what `result` yields, if it is a stream, and gives the call's value. */
  sendYielded(result: unknown, link: HostLink, channel: ValueChannel): Promise<unknown>;
}
