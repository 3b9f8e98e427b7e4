/**
 * Answers each NATS request with the same JSON, parsed and written again.
 * @module
 */
import { connect } from '@nats-io/transport-node';

const connection = await connect({ servers: process.argv[2]! });
connection.subscribe('echo', {
  callback: (_error, message) => void message.respond(JSON.stringify(message.json())),
});
await connection.flush();
console.log('ready');
