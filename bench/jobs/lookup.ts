/** As many entries as make a snapshot of about 11 MB. */
const ENTRIES = 96_000;

const table = new Map<string, number>();
for (let id = 0; id < ENTRIES; id++) table.set(`order-${id}`, id);

/** An echo that takes the order's id from the table. */
export function work(order: { id: number }): unknown {
  order.id = table.get(`order-${order.id}`) ?? -1;
  return order;
}
