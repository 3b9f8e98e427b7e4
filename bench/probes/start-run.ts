import { run } from 'run';

const result = await run({ source: `return ${process.argv[2]};` });
if (result.status === 'completed') console.log(JSON.stringify(result.value));
