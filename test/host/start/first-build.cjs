// Loads peerward, leaves itself no thread to start, and prints what becomes of a build.
/* eslint-disable @typescript-eslint/no-require-imports -- `import` would start the threads by itself. */
const { execFileSync } = require('node:child_process');
const { buildPeer } = require('peerward');

execFileSync('prlimit', ['--pid', String(process.pid), '--nproc=1']);
buildPeer({ source: 'export const one = () => 1;' }).catch((error) => console.log(error.code, error.message));
