// The plugin: a customer's code, which the application does not trust. It reaches nothing but `host`.
import { Decimal } from 'decimal.js';

export interface Order {
  currency: string;
  items: { sku: string; usd: string; quantity: number }[];
}

export interface PricingHost {
  /** What one US dollar costs in `currency`. */
  rate(currency: string): Promise<string>;
}

const BULK_QUANTITY = 10;
const BULK_FACTOR = '0.85';

export async function quote(order: Order, host: PricingHost): Promise<{ total: string; currency: string }> {
  let usd = new Decimal(0);
  for (const { sku, usd: price, quantity } of order.items) {
    if (!(quantity > 0)) throw new RangeError(`the quantity of ${sku} must be above zero`);
    const isBulk = quantity >= BULK_QUANTITY;
    if (isBulk) console.log(`bulk discount on ${sku}`);
    usd = usd.plus(new Decimal(price).times(quantity).times(isBulk ? BULK_FACTOR : 1));
  }
  const rate = await host.rate(order.currency);
  return { total: usd.times(rate).toFixed(2), currency: order.currency };
}
