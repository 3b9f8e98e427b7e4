// A peer whose type the type tests read.
interface Rates {
  rate(currency: string): Promise<number>;
}

export async function quote(order: { cents: number; currency: string }, host: Rates) {
  return { total: order.cents * (await host.rate(order.currency)), at: new Date(), raw: new Uint8Array() };
}

export function find(
  id: number,
  host: { crm: { find(query: { id: number; since: Date }): Promise<string> } },
) {
  return host.crm.find({ id, since: new Date() });
}

export function ping() {
  return ['pong', 1] as const;
}

export const notAnOperation = 1;
