/**
 * Answers a launcher's one request. The errors made here hold no content, key or path.
 * @module
 */
import type { Socket } from 'node:net';
import { PeerwardError } from '../../../shared/errors.js';
import { acceptSession } from '../../../shared/wire/accept-session.js';
import { profiles } from '../../../shared/wire/profiles.js';
import { MAX_DEADLINE_MS } from '../../../shared/wire/request.js';
import { PeerHandle } from '../../core/api/peer-handle.js';
import { checkAgreement, parseBootstrap, type Bootstrap } from './bootstrap.js';
import { isOffered, type Offer } from './description.js';
import { InputReader } from './input-reader.js';
import { acceptOne, checkSocketPath, inheritedSocket, send } from './sockets.js';

/** All that a launcher may find on standard output. */
export const READY = JSON.stringify({ schema_version: 1, status: 'ready' });

async function within<Result>(ms: number, message: string, work: Promise<Result>): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => reject(new PeerwardError('ERR_TIMEOUT', message)), ms);
  });
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}

async function respond(input: InputReader, bootstrap: Bootstrap, offer: Offer): Promise<Uint8Array> {
  const { key, session_id: sessionId, invocation: admitted } = bootstrap;
  const profileName = PeerHandle.loadedOf(offer.peer)?.policy.profileOf(admitted.operation.capability_id);
  const profile = profiles[profileName ?? 'ordinary'];
  const frame = await input.frame(profile);

  // Opened here as well as by the peer's session, since nothing may run before it agrees with the bootstrap.
  const call = acceptSession({ key, sessionId, admitted, profile }).accept(frame);
  checkAgreement(call.request, bootstrap);
  if (!isOffered(offer, admitted.operation)) {
    return call.reply({ failure: { code: 'unsupported_operation', retryable_by_host: false } });
  }
  return offer.peer.accept({ key, sessionId, admitted }).exchange(frame);
}

async function serve(
  reading: Promise<Uint8Array>,
  connect: () => Promise<{ socket: Socket; input: InputReader }>,
  opening: Promise<Offer>,
): Promise<void> {
  // A peer that cannot be loaded ends any wait at once.
  const failedLoad = opening.then(() => new Promise<never>(() => undefined));
  const silence = `no complete bootstrap arrived within ${MAX_DEADLINE_MS} ms`;
  const bytes = await within(MAX_DEADLINE_MS, silence, Promise.race([reading, failedLoad]));
  const bootstrap = parseBootstrap(bytes, Date.now());

  async function exchange(): Promise<void> {
    const [{ socket, input }, offer] = await Promise.all([connect(), opening]);
    await send(socket, await respond(input, bootstrap, offer));
    await offer.close();
  }
  await within(Number(bootstrap.deadline_unix_ms) - Date.now(), 'the deadline has passed', exchange());
}

/** The bootstrap, the request and the response all travel over standard input. `open` runs meanwhile. */
export function serveInherited(open: () => Promise<Offer>): Promise<void> {
  const socket = inheritedSocket();
  const input = new InputReader(socket);
  return serve(input.prefixedBootstrap(), () => Promise.resolve({ socket, input }), open());
}

/** The bootstrap is standard input, and the launcher then connects to `path`. `open` runs meanwhile. */
export function serveOnce(path: string, open: () => Promise<Offer>): Promise<void> {
  checkSocketPath(path);
  async function connect(): Promise<{ socket: Socket; input: InputReader }> {
    const socket = await acceptOne(path);
    return { socket, input: new InputReader(socket) };
  }
  return serve(new InputReader(process.stdin).wholeBootstrap(), connect, open());
}
