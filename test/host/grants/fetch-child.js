// Makes one request and leaves its grant idle, after which the process must end by itself.
import { fetchGrant } from 'peerward/grants';

const url = process.argv[2];
const grant = fetchGrant({ allow: [url], allowAddresses: ['127.0.0.1'], lookup: () => ['127.0.0.1'] });
console.log((await grant({ url })).status);
