/** Contracts as text for the prover's tests, and a real call of them. */

export const ints = (...names) => names.map((name) => `Number.isSafeInteger(${name})`).join(' && ');

/** A contract over the integers `a` and `b` and the boolean `f`. */
export function over(requires, run, ensures) {
  return {
    requires: `({ a, b, f }) => ${ints('a', 'b')} && typeof f === "boolean" && (${requires})`,
    run: `({ a, b, f }) => ${run}`,
    ensures: `({ a, b, f }, r) => ${ensures}`,
  };
}

function compile(text) {
  try {
    return new Function(`'use strict'; return (${text});`)();
  } catch {
    return Object.values(new Function(`'use strict'; return { ${text} };`)())[0];
  }
}

/** A function that really runs the contract on an input: 'refused', 'holds' or 'broken'. */
export function runner(texts) {
  const [requires, run, ensures] = [texts.requires ?? '() => true', texts.run, texts.ensures].map(compile);
  return (input) => {
    if (!requires(input)) return 'refused';
    try {
      return ensures(input, run(input)) === true ? 'holds' : 'broken';
    } catch {
      return 'broken';
    }
  };
}

export const EVERYDAY = {
  discount: {
    requires: `({ cents, coupon }) => ${ints('cents', 'coupon')} && cents >= 0 && coupon >= 0`,
    run: '({ cents, coupon }) => coupon > cents ? 0 : cents - coupon',
    ensures: '({ cents }, result) => result >= 0 && result <= cents',
  },
  tiers: {
    requires: `({ cents, count }) => ${ints('cents', 'count')} && cents >= 0 && cents <= 1e12 && count >= 1`,
    run: `run({ cents: price, count }) {
      let percent = 0;
      if (count >= 100) percent = 20;
      else if (count >= 50) percent = 15;
      else if (count >= 10) percent = 5;
      const off = Math.floor(price * percent / 100);
      return { off, total: price - off };
    }`,
    ensures: '({ cents }, { off, total }) => off + total === cents && off >= 0 && off * 5 <= cents',
  },
  checkout: {
    requires: `(input) => ${ints('input.cents', 'input.coupon')} && typeof input.member === "boolean" &&
      typeof input.express === "boolean" && input.cents >= 0 && input.cents <= 1e9 && input.coupon >= 0`,
    run: `function checkout(input, host) {
      const { cents, member } = input;
      let total = Math.max(0, cents - input.coupon);
      if (member) total -= Math.floor(total * 10 / 100);
      let shipping;
      if (total >= 5e3) { shipping = 0; } else { shipping = 499; }
      if (input.express) shipping += 1e3;
      const tax = Math.floor((total * 825 + 5e3) / 1e4);
      return { goods: total, shipping, tax, total: total + shipping + tax };
    }`,
    ensures: `(input, r) => r.total === r.goods + r.shipping + r.tax && r.goods >= 0 && r.goods <= input.cents &&
      r.tax <= r.goods && r.shipping <= 1499`,
  },
  brackets: {
    requires: `({ income }) => ${ints('income')} && income >= 0 && income <= 1e12`,
    run: `({ income }) => {
      if (income <= 1e4) return 0;
      if (income <= 4e4) return Math.floor((income - 1e4) * 20 / 100);
      if (income <= 15e4) return 6e3 + Math.floor((income - 4e4) * 40 / 100);
      return 5e4 + Math.floor((income - 15e4) * 45 / 100);
    }`,
    ensures: '({ income }, tax) => tax >= 0 && tax * 2 <= income',
  },
  clamp: {
    requires: `({ x, low, high }) => ${ints('x', 'low', 'high')} && low <= high`,
    run: '({ x, low, high }) => Math.min(Math.max(x, low), high)',
    ensures: '({ x, low, high }, r) => r >= low && r <= high && (x < low || x > high || r === x)',
  },
  thirds: {
    requires: `({ cents }) => ${ints('cents')} && cents >= 0`,
    run: `({ cents }) => {
      const share = Math.floor(cents / 3);
      const rest = cents % 3;
      return { a: share + (rest > 0 ? 1 : 0), b: share + (rest > 1 ? 1 : 0), c: share };
    }`,
    ensures: '({ cents }, { a, b, c }) => a + b + c === cents && a - c <= 1 && a >= b && b >= c',
  },
  coins: {
    requires: `({ cents }) => ${ints('cents')} && cents >= 0`,
    run: `({ cents }) => {
      const quarters = Math.floor(cents / 25);
      cents %= 25;
      const dimes = Math.floor(cents / 10);
      cents %= 10;
      return { quarters, dimes, nickels: Math.floor(cents / 5), pennies: cents % 5 };
    }`,
    ensures: `({ cents }, r) => r.quarters * 25 + r.dimes * 10 + r.nickels * 5 + r.pennies === cents &&
      r.pennies === cents % 5 && r.dimes <= 2`,
  },
  withdraw: {
    requires: `({ balance, amount }) => {
      if (!Number.isSafeInteger(balance) || !Number.isSafeInteger(amount)) return false;
      return balance >= 0 && amount > 0;
    }`,
    run: `({ balance, amount }) => {
      if (amount > balance) return { ok: false };
      return { ok: true, left: balance - amount };
    }`,
    ensures: '({ balance, amount }, r) => r.ok ? r.left + amount === balance : amount > balance',
  },
  stacked: {
    requires: `(o) => ${ints('o.cents')} && o.cents >= 0 && o.cents <= 1e9 && ${[...'abcde']
      .map((flag) => `typeof o.${flag} === "boolean"`)
      .join(' && ')}`,
    run: `(o) => {
      let total = o.cents;
      ${[...'abcde'].map((flag, i) => `if (o.${flag}) total -= Math.floor(total * ${3 + 4 * i} / 100);`).join('\n')}
      return total;
    }`,
    ensures: '({ cents }, total) => total >= 0 && total <= cents',
  },
  bare: {
    requires: '(n) => Number.isSafeInteger(n)',
    run: '(n) => Math.abs(n)',
    ensures: '(n, r) => r >= 0 && r >= n',
  },
};
