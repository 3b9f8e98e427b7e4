import Stripe from 'stripe';

export async function answer(origin) {
  const { hostname, port } = new URL(origin);
  const stripe = new Stripe('sk_test_1', { host: hostname, port, protocol: 'http' });
  const payload = '{"id":"evt_1","object":"event"}';
  const header = await stripe.webhooks.generateTestHeaderStringAsync({ payload, secret: 'whsec_1' });
  const check = (body) => stripe.webhooks.constructEventAsync(body, header, 'whsec_1');
  return [
    { ...(await stripe.customers.create({ email: 'zoë@example.com', metadata: { plan: 'a b' } })) },
    await stripe.customers
      .retrieve('missing')
      .catch(({ type, statusCode, message }) => [type, statusCode, message]),
    [
      await check(payload),
      await check(Buffer.from(payload)),
      await check(`${payload} `).catch(({ type }) => type),
    ],
    await stripe.webhooks.generateTestHeaderStringAsync({ payload, secret: 'whsec_1', timestamp: 1000 }),
  ];
}
