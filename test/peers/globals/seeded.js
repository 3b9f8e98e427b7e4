const draw = () => [crypto.randomUUID(), Math.random(), new URL('/a', 'https://example.com').href];
const atTopLevel = draw();

export function drawn() {
  return { atTopLevel, inCall: draw() };
}

export function busy() {
  for (let turns = 0; turns < 1e6; turns++);
  return drawn();
}
