// Runs a shell script as a confined command, and prints its output. Arguments: the root, the script, readOnly folders.
import { processGrant } from 'peerward/grants';

const [root, script, ...readOnly] = process.argv.slice(2);
const { run } = processGrant({ allow: ['/bin/sh'], root, readOnly });
const { stdout, stderr } = await run({ command: '/bin/sh', args: ['-c', script] });
process.stdout.write(stdout + stderr);
