// Says when its peer has begun to spin.
import { createHost } from 'peerward';

const grants = { say: () => console.log('spinning') };
await createHost().run('host.say(); for (;;);', {
  isolation: 'process',
  grants,
  limits: { timeoutMs: 50_000 },
});
