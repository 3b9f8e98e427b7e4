// Preloaded into a publisher. Holds it just before its entry would appear, until its parent sends a message.
import { once } from 'node:events';
import files from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) {
  const { rename } = files;
  files.rename = async (...paths) => {
    process.send('staged');
    await once(process, 'message');
    return rename(...paths);
  };
  syncBuiltinESMExports();
}
