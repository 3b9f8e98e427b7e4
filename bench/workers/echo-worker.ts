import { parentPort } from 'node:worker_threads';

parentPort?.on('message', (chunk: unknown) => parentPort?.postMessage(chunk));
