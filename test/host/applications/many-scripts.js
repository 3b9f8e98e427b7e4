// Reports how many threads were started, and each distinct outcome, over many scripts that need no build.
import { createHost } from 'peerward';

let threads = 0;
process.on('worker', () => threads++);

async function main() {
  const host = createHost();
  const outcomes = new Set();
  for (let count = 0; count < 20; count++) {
    const outcome = host.run('return 1').catch((error) => ({ value: `${error.code} ${error.message}` }));
    outcomes.add((await outcome).value);
  }
  console.log(JSON.stringify({ threads, outcomes: [...outcomes] }));
}

main();
