export async function publish(_input, host) {
  const body = await host.workspace.read({ path: 'products.csv' });
  const response = await fetch('https://feeds.example.com/products', { method: 'PUT', body });
  return response.status;
}
