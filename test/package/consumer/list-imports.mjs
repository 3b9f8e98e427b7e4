// Prints the URL of each module that importing peerward loads.
import { register } from 'node:module';

register('./print-loads.mjs', import.meta.url);
await import('peerward');
