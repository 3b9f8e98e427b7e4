import { createHost, type Host } from 'peerward';

export const host: Host = createHost();
