/**
 * A worker's end of one host: that host's peers and runs, under local ids.
 * @module
 */
import { splitBundle } from '../../../../shared/bundle-format.js';
import { digestOf } from '../../../../shared/digest.js';
import { isClosing, type Command, type PeerSpec, type RunEvent } from '../../../../shared/worker-messages.js';
import type { Dispatcher } from '../../../core/scheduling/dispatcher.js';
import { Channel, type ChannelEnds } from '../channel.js';
import type { RemoteCommand, ToHost, ToWorker } from '../messages.js';
import { Relay } from './relay.js';
import type { WorkerState } from './worker-state.js';

interface Peer {
  spec: PeerSpec;
  dispatcher: Dispatcher;
  /** Runs that wait for its bundle. Absent once that is here. */
  held: Relay[] | undefined;
}

export class HostSession {
  readonly channel: Channel<ToHost, ToWorker>;
  /** Its host has said goodbye, or has been given up. */
  hasEnded = false;
  readonly #workerState: WorkerState;
  /** These three go by the host's ids. */
  readonly #peers = new Map<number, Peer>();
  readonly #runs = new Map<number, Relay>();
  readonly #inTurn = new Set<number>();
  readonly #awaitingBundle = new Map<string, Set<Peer>>();
  #announcedSlots: number | undefined;
  #positionOfLastEvent = 0;

  constructor(ends: ChannelEnds, workerState: WorkerState) {
    this.channel = new Channel(ends, 'response', (message) => this.#hear(message));
    this.#workerState = workerState;
  }

  /** Whether its host would lose nothing if it ended now. */
  get isSettled(): boolean {
    return this.#runs.size === 0 && this.channel.hasDelivered(this.#positionOfLastEvent);
  }

  announce(): void {
    const slots = this.#workerState.freeSlotsBeside(this.#inTurn.size);
    if (slots !== this.#announcedSlots) this.channel.send({ type: 'free', slots });
    this.#announcedSlots = slots;
  }

  end(): void {
    this.hasEnded = true;
    for (const run of [...this.#runs.keys()]) this.#cancel(run);
    for (const peer of [...this.#peers.keys()]) this.#forget(peer);
  }

  #hear(message: ToWorker): void {
    if (this.hasEnded) return;
    if (message.type === 'define') this.#define(message);
    else if (message.type === 'bundle') this.#takeBundle(message);
    else if (message.type === 'cancel') this.#cancel(message.run);
    else if (message.type === 'forget') this.#forget(message.peer);
    else if (message.type === 'recall') this.#giveBack();
    else if (message.type === 'bye') this.end();
    else this.#start(message);
  }

  #define({ spec, isolation }: Extract<ToWorker, { type: 'define' }>): void {
    const known = this.#peers.get(spec.id);
    if (known) return void (known.spec.topLevel = spec.topLevel);
    const { digest } = spec;
    const code = this.#workerState.bundles.get(digest);
    const peer: Peer = {
      spec: { ...spec, id: this.#workerState.newId(), code: code ?? '' },
      dispatcher: this.#workerState.dispatcherFor(isolation),
      held: code === undefined ? [] : undefined,
    };
    this.#peers.set(spec.id, peer);
    peer.dispatcher.addPeer(peer.spec);
    if (code !== undefined) return;
    const awaiting = this.#awaitingBundle.get(digest) ?? new Set();
    if (awaiting.size === 0) this.channel.send({ type: 'want', digest });
    this.#awaitingBundle.set(digest, awaiting.add(peer));
  }

  #takeBundle({ digest, bundle }: Extract<ToWorker, { type: 'bundle' }>): void {
    const peers = this.#awaitingBundle.get(digest);
    if (!peers) return;
    // The cache serves other hosts too. A throw ends the session.
    if (digestOf(bundle) !== digest) throw new Error('the bundle does not have its digest');
    const { code } = splitBundle(bundle);
    this.#workerState.bundles.set(digest, code);
    this.#awaitingBundle.delete(digest);
    for (const peer of peers) {
      peer.spec.code = code;
      for (const relay of peer.held ?? []) relay.enqueue();
      peer.held = undefined;
    }
  }

  #start(sent: RemoteCommand): void {
    const known = this.#runs.get(sent.run);
    // Its last event crossed this command on the way.
    if (sent.type === 'resume' && !known) return;
    const { spec, dispatcher, held } = this.#peers.get(sent.peer)!;
    const ids = { run: known?.id ?? this.#workerState.newId(), peer: spec.id };
    const command: Command = sent.type === 'load' ? { ...sent, ...ids, spec } : { ...sent, ...ids };
    const relay = known ?? new Relay(command, dispatcher, (event) => this.#pass(sent.run, event));
    relay.command = command;
    this.#runs.set(sent.run, relay);
    if (this.#inTurn.has(sent.run)) throw new Error('a run was given two turns at once');
    this.#inTurn.add(sent.run);
    this.#workerState.countTurns(1);
    if (held) held.push(relay);
    else relay.enqueue();
  }

  #pass(run: number, event: RunEvent): void {
    this.channel.send({ ...event, run });
    this.#positionOfLastEvent = this.channel.position;
    if (!isClosing(event)) return;
    this.#closeTurn(run);
    if (event.type !== 'waiting') this.#runs.delete(run);
  }

  #closeTurn(run: number): void {
    if (this.#inTurn.delete(run)) this.#workerState.countTurns(-1);
  }

  #cancel(id: number): void {
    const known = this.#runs.get(id);
    this.#runs.delete(id);
    this.#closeTurn(id);
    known?.cancel();
  }

  #giveBack(): void {
    const isUnstarted = (id: number): boolean => this.#runs.get(id)?.lane === undefined;
    const runs = this.#workerState.isFull ? [...this.#inTurn].filter(isUnstarted) : [];
    for (const run of runs) this.#cancel(run);
    // First, so that the host does not send them straight back.
    this.announce();
    this.channel.send({ type: 'returned', runs });
  }

  #forget(id: number): void {
    const peer = this.#peers.get(id);
    if (!peer) return;
    this.#peers.delete(id);
    const awaiting = this.#awaitingBundle.get(peer.spec.digest);
    if (awaiting?.delete(peer) && awaiting.size === 0) this.#awaitingBundle.delete(peer.spec.digest);
    peer.dispatcher.removePeer(peer.spec.id);
  }
}
