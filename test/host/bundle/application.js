// Builds the peers named on the command line, then a small one, and leaves the process to end by itself.
import { buildPeer } from 'peerward';

for (const from of [...process.argv.slice(2), { source: 'export default 1;' }]) {
  console.log(
    await buildPeer(from).then(
      () => 'built',
      (error) => error.code,
    ),
  );
}
