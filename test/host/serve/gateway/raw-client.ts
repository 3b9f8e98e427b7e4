/** A client that shows its socket, so that a test can split, join, withhold and repeat bytes. */
import { once } from 'node:events';
import { connect } from 'node:net';
import { openSession, profiles } from 'peerward/wire';
import { onTestFinished } from 'vitest';
import { ClientHandshake } from '../../../../host/serve/gateway/handshake/client.js';
import { FrameSplitter } from '../../../../shared/wire/frame-stream.js';

export function dial(address) {
  const socket = connect('socket' in address ? { path: address.socket } : address).setNoDelay();
  socket.on('error', () => undefined);
  onTestFinished(() => void socket.destroy());
  const closed = new Promise((resolve) => socket.once('close', resolve));
  return { socket, closed };
}

/** Rejects with the server's reason, or with `closed` if it gave none. */
export async function rawClient(address, key, operation, { client = 'app', peer = 'tools' } = {}) {
  const { socket, closed } = dial(address);
  const handshake = new ClientHandshake({ client, peer, operation }, key);
  const sent = [];
  function write(bytes) {
    sent.push(bytes);
    socket.write(bytes);
  }

  let step = { status: 'continue', send: handshake.opening };
  while (step.status === 'continue') {
    if (step.send) write(step.send);
    const [chunk] = await Promise.race([once(socket, 'data').catch(() => []), closed.then(() => [])]);
    if (!chunk) throw new Error('closed');
    step = handshake.push(chunk);
  }
  if (step.status === 'refused') throw new Error(step.reason);

  const profile = profiles[step.terms.profile];
  const session = openSession({ ...step.scope, profile });
  const splitter = new FrameSplitter('response', profile);
  const awaited = new Map();
  const replies = [];
  socket.on('data', (chunk) => {
    splitter.push(chunk, (frame) => {
      const { output, observation, request_digest } = session.receive(frame);
      const reply = output ? JSON.parse(output) : observation.failure;
      replies.push(reply);
      awaited.get(request_digest)(reply);
    });
  });

  /** The next frame, unsent, and a promise of its value or of the wire's failure. */
  function prepare(value) {
    const { frame, digest, request } = session.request(JSON.stringify(value));
    return { frame, request, reply: new Promise((resolve) => awaited.set(digest, resolve)) };
  }

  function call(value) {
    const { frame, reply } = prepare(value);
    write(frame);
    return reply;
  }

  return { socket, closed, sent, replies, terms: step.terms, scope: step.scope, prepare, call };
}
