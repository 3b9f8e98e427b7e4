import { contract } from 'peerward/peer';

const integer = {
  '~standard': {
    version: 1,
    vendor: 'tests',
    validate: (value) => (Number.isInteger(value) ? { value } : { issues: [{ message: 'no integer' }] }),
  },
};

const subtraction = {
  output: integer,
  requires: ({ from }) => from >= 0,
  ensures: (_, result) => result >= 0,
};

export const subtract = contract({ ...subtraction, run: ({ from, less }) => from - less });

export const subtractLater = contract({
  ...subtraction,
  run: ({ from, less }) => new Promise((resolve) => setTimeout(resolve, 1, from - less)),
});

export const answers = contract({
  requires: (input) => input.requires,
  run: () => 'ran',
  ensures: (input) => input.ensures,
});

export const promises = contract({ requires: async () => true, run() {} });

export const consume = contract({
  run({ order, bytes }) {
    bytes.fill(0);
    return order.lines.splice(0).length;
  },
  ensures: ({ order, bytes }, count) => count === order.lines.length && bytes[0] === 7,
});

export const coverUp = contract({
  run: ({ limit }) => (limit.cents = 100),
  ensures: ({ limit }, cents) => cents <= limit.cents,
});

const use = (name, host) => name.split('.').reduce((group, step) => group[step], host)();

export const withRate = contract({ grants: ['rate'], run: use });
export const withFiles = contract({ grants: ['files'], run: use });
export const withRead = contract({ grants: ['files.read'], run: use });
export const withNone = contract({ grants: [], run: use });
export const withAll = contract({ run: use });
export const catches = contract({ grants: [], run: (_, host) => host.rate().catch(({ code }) => code) });

const fetches = () => fetch('https://example.invalid/');

export const fetchesDeclared = contract({ grants: ['net'], run: fetches });
export const fetchesUndeclared = contract({ grants: ['rate'], run: fetches });
