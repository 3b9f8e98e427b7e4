// Approves a waiting script's payment, and dies while the tool runs.
import { createHost } from 'peerward';
import { codeTool } from 'peerward/agent';

const [store, id, useId] = process.argv.slice(2);
const pay = { needsApproval: true, execute: () => process.kill(process.pid, 'SIGKILL') };
const code = codeTool(createHost(), { tools: { look() {}, bank: { pay } }, store });
await code.answer(id, useId, { approved: true });
