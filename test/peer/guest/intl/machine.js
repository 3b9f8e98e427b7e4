// Runs one function of a peer's file and prints its answer: in a peer if `options` are given, or else on plain Node.
import { json } from 'node:stream/consumers';

const { file, operation, input, options } = await json(process.stdin);
if (options) {
  const { createHost } = await import('peerward');
  const host = createHost({ workers: 1 });
  const peer = await host.load(new URL(file), options);
  process.stdout.write(JSON.stringify((await peer.call(operation, input)).value));
  await host.close();
} else {
  process.stdout.write(JSON.stringify(await (await import(file))[operation](input)));
}
