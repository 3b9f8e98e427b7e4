import { Worker } from 'node:worker_threads';

new Worker(new URL('application.js', import.meta.url));
