// Each operation uses memory without end.

export function map() {
  const map = new Map();
  for (let key = 0; ; key++) map.set(key, { key });
}

export function set() {
  const set = new Set();
  for (let key = 0; ; key++) set.add(`member ${key}`);
}

export function array() {
  const list = [];
  for (;;) list.push({ list });
}

export function strings() {
  const kept = [];
  for (let index = 0; ; index++) kept.push(`${index}`.padEnd(100_000, 'x').toUpperCase());
}

export function doubledString() {
  for (let text = 'x'; ;) text += text;
}

export function fill() {
  return new Array(1e9).fill(1.5).length;
}

export function split() {
  return 'ab,'.repeat(5e7).split(',').length;
}

export function buffers() {
  const kept = [];
  for (;;) kept.push(new Uint8Array(4 * 1024 * 1024).fill(1));
}

export function oneHugeBuffer() {
  try {
    return new Uint8Array(2 ** 31 - 1).fill(1).length;
  } catch {
    return 'caught';
  }
}

export function catchAndGoOn() {
  const kept = [];
  for (;;) {
    try {
      kept.push(new Uint8Array(1024 * 1024).fill(1));
    } catch {
      // Goes on.
    }
  }
}

export function timers() {
  for (;;) setTimeout(() => {}, 1e6);
}

export function ok() {
  return 'ok';
}
