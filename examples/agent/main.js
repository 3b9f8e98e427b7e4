// An agent that reminds customers of overdue invoices. The model writes one script, and each email needs approval.
import { generateText, stepCountIs } from 'ai';
import { createHost } from 'peerward';
import { codeTool } from 'peerward/agent';
import { model } from './model.js';
import { tools } from './tools.js';

function approve({ tool, input }) {
  const isApproved = input.to.endsWith('@example.com');
  console.log(`${tool} to ${input.to}: ${isApproved ? 'approved' : 'refused'}`);
  return isApproved;
}

const host = createHost();
const code = codeTool(host, { tools, approve });
const prompt = 'Remind everyone whose invoice is more than 30 days overdue.';
const { text } = await generateText({ model, tools: { code }, prompt, stopWhen: stepCountIs(5) });
console.log(text);
await host.close();
