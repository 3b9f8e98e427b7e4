export async function quote({ cents, currency }, host) {
  const total = Math.round(cents * (await host.rate(currency)));
  await host.audit({ total, currency });
  return { total, currency };
}
