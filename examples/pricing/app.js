// The application: it loads the plugin, prices an order, and survives one that makes the plugin throw.
import { createHost } from 'peerward';
import { rate } from './grants.js';

const host = createHost({ limits: { timeoutMs: 1000, memoryMb: 64 } });
const pricing = await host.load(new URL('pricing.ts', import.meta.url), { grants: { rate } });

const items = [
  { sku: 'notebook', usd: '4.10', quantity: 12 },
  { sku: 'pen', usd: '1.15', quantity: 3 },
];
const { value, logs, receipt } = await pricing.call('quote', { currency: 'EUR', items });
console.log(`Total: ${value.total} ${value.currency}`);
console.log('Logs:', logs);
console.log('Receipt:', receipt);

try {
  await pricing.call('quote', { currency: 'EUR', items: [{ sku: 'pen', usd: '1.15', quantity: 0 }] });
} catch (error) {
  console.log(`\nAn order for no pens fails with ${error.code}, and the application goes on:`);
  console.log(error.cause.stack);
}

await host.close();
