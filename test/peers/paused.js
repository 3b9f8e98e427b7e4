export function work(count) {
  let sum = 0;
  for (let index = 0; index < count; index++) sum += index % 7;
  return sum;
}

export function wait(_, host) {
  return host.wait();
}
