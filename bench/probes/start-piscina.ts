import { Piscina } from 'piscina';
import { entryPath, moduleUrl } from '../built.js';
import { WORKERS } from '../contenders/contender.js';

// Like the others, it starts only the one worker that it needs.
const pool = new Piscina({
  filename: entryPath('plain-worker'),
  workerData: moduleUrl('echo').href,
  minThreads: 1,
  maxThreads: WORKERS,
});
console.log(await pool.run(process.argv[2]));
await pool.destroy();
