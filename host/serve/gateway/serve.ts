/**
 * The gateway's server: it listens, limits the number of connections, and applies updates and closing to them.
 * @module
 */
import { createServer, type Socket } from 'node:net';
import { PeerwardError } from '../../../shared/errors.js';
import { aFunction, aRecord, type Rules } from '../../../shared/options.js';
import { PeerSession } from '../../../shared/wire/peer-session.js';
import { profiles } from '../../../shared/wire/profiles.js';
import { Access, checkComplete } from './access.js';
import { type Address, anAddress } from './address.js';
import { Connection, type GatewayState } from './connection.js';
import { resolveLimits } from './limits.js';
import { listen } from './listen.js';
import { type Accepted, PendingHandshakes } from './pending-handshakes.js';
import { GatewayLog } from './log.js';
import { PartialFrames } from './partial-frames.js';
import type { Gateway, ServeOptions } from './types.js';

type UpdateOptions = Parameters<Gateway['update']>[0];

const UPDATE_RULES: Rules<UpdateOptions> = { peers: aRecord, clients: aRecord, limits: aRecord };
const SERVE_RULES: Rules<ServeOptions> = { ...UPDATE_RULES, listen: anAddress, log: aFunction };

/** One timer looks at every connection this often, so that a frame need not set one. */
const TIME_CHECK_MS = 250;

class GatewayServer implements Gateway {
  address: Address;
  readonly #state: GatewayState;
  readonly #handshakes: PendingHandshakes;
  readonly #connections = new Set<Connection>();
  // A client that has sent all its requests may end its side, and still get the replies.
  readonly #server = createServer({ allowHalfOpen: true, noDelay: true });
  #timeChecks: NodeJS.Timeout | undefined;
  #closed: Promise<void> | undefined;

  constructor(options: ServeOptions) {
    this.address = options.listen;
    this.#state = {
      access: new Access(options, 'serve'),
      limits: resolveLimits(options.limits ?? {}, 'serve'),
      log: new GatewayLog(options.log),
      partials: new PartialFrames(),
    };
    this.#handshakes = new PendingHandshakes(this.#state, (socket, step) => this.#admit(socket, step));
    this.#server.on('connection', (socket) => this.#handshakes.add(socket));
  }

  static async start(options: ServeOptions): Promise<Gateway> {
    const gateway = new GatewayServer(options);
    gateway.address = await listen(gateway.#server, options.listen);
    gateway.#server.on('error', ({ message }) => {
      gateway.#state.log.writeRateLimited({ event: 'gateway', message });
    });
    // After the sockets have been polled: if this process was held up, requests may be waiting unread.
    gateway.#timeChecks = setInterval(() => setImmediate(() => gateway.#checkTimes()), TIME_CHECK_MS);
    return gateway;
  }

  update(options: UpdateOptions): void {
    const subject = 'gateway.update';
    checkComplete(options, UPDATE_RULES, ['peers', 'clients'], subject);
    if (this.#closed) throw new PeerwardError('ERR_CLOSED', `${subject}: the gateway is closed`);
    const access = new Access(options, subject);
    if (options.limits) this.#state.limits = resolveLimits(options.limits, subject);
    this.#state.access = access;
    for (const connection of this.#connections) connection.applyAccess(access);
  }

  close(): Promise<void> {
    this.#closed ??= this.#drain();
    return this.#closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #drain(): Promise<void> {
    // Node removes the socket file at once, and calls back when the last connection has closed.
    const allClosed = new Promise((resolve) => this.#server.close(resolve));
    this.#handshakes.close();
    for (const connection of this.#connections) connection.drain();
    await allClosed;
    clearInterval(this.#timeChecks);
    this.#state.log.endPeriod();
  }

  #admit(socket: Socket, { hello: route, offer, scope, send }: Accepted): void {
    const { access, log } = this.#state;
    const key = access.keyOf(route.client);
    const peer = access.peerFor(route);
    const limitReached = this.#makeRoomFor(route.client);
    if (limitReached || !key || !peer) {
      socket.destroy();
      const message = `limits.${limitReached} is reached, and each of those connections has calls`;
      return log.writeRateLimited({ event: 'handshake-refused', message, ...route });
    }
    const session = new PeerSession({ ...scope, profile: profiles[offer.profile] });
    const connection = new Connection(socket, { route, key, peer, session }, this.#state);
    this.#connections.add(connection);
    socket.on('close', () => this.#connections.delete(connection));
    socket.write(send);
  }

  /** At a limit, closes the oldest connection that has no calls. If there is none, names the limit. */
  #makeRoomFor(client: string): string | undefined {
    const { connections, clientConnections } = this.#state.limits;
    if (this.#connections.size < Math.min(connections, clientConnections)) return undefined;
    const all = [...this.#connections];
    const own = all.filter(({ route }) => route.client === client);
    const isOwnFull = own.length >= clientConnections;
    if (!isOwnFull && all.length < connections) return undefined;

    const limit = isOwnFull ? 'clientConnections' : 'connections';
    const spare = (isOwnFull ? own : all).find((connection) => connection.hasNoCalls);
    if (!spare) return limit;
    this.#connections.delete(spare);
    spare.destroy(`it was the oldest without calls when limits.${limit} was reached`);
    return undefined;
  }

  #checkTimes(): void {
    const now = performance.now();
    for (const connection of this.#connections) connection.checkTime(now);
  }
}

/**
 * Starts a gateway, which lets other programs call peers over a Unix socket or TCP. Resolves once it is listening.
 *
 * @example
 * const gateway = await serve({
 *   listen: { port: 7400 },
 *   peers: { pricing },
 *   clients: { shop: { key, operations: ['pricing.quote'] } },
 * });
 */
export async function serve(options: ServeOptions): Promise<Gateway> {
  checkComplete(options, SERVE_RULES, ['listen', 'peers', 'clients'], 'serve');
  return GatewayServer.start(options);
}
