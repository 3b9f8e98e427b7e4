// Takes the lock, says its pid, and then blocks its event loop until it is killed.
import { writeSync } from 'node:fs';
import { lockFolder } from '../../../host/support/files/folder-lock.js';

const outcome = await lockFolder(process.argv[2]);
writeSync(1, 'holder' in outcome ? outcome.holder : String(process.pid));
Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
