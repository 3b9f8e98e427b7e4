// The peer. It is an ordinary async function, and knows nothing of jobs or restarts.
export async function refund({ orderId }, host) {
  const order = await host.findOrder(orderId);
  const payment = { orderId, to: order.account, cents: order.cents, reference: crypto.randomUUID() };
  if (payment.cents > 5000 && (await host.approve(payment)) !== true) return { paid: false };
  await host.pay(payment);
  return { paid: true, reference: payment.reference };
}
