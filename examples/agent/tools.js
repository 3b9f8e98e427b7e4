// Ordinary AI SDK tools. Nothing here knows that a script calls them.
import { tool } from 'ai';
import { z } from 'zod';

const INVOICES = [
  { id: 'A-1', email: 'billing@example.com', daysOverdue: 45 },
  { id: 'A-2', email: 'office@example.com', daysOverdue: 3 },
  { id: 'A-3', email: 'accounts@example.org', daysOverdue: 90 },
];

export const tools = {
  listInvoices: tool({
    description: 'Lists the unpaid invoices.',
    inputSchema: z.object({}),
    outputSchema: z.array(z.object({ id: z.string(), email: z.string(), daysOverdue: z.number() })),
    execute: () => INVOICES,
  }),
  sendEmail: tool({
    description: 'Sends an email to a customer.',
    inputSchema: z.object({ to: z.email(), text: z.string() }),
    needsApproval: true,
    execute: ({ to, text }) => console.log(`Sending to ${to}: ${text}`),
  }),
};
