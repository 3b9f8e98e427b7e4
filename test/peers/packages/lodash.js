import _ from 'lodash';

const ORDERS = _.times(60, (id) => ({
  id,
  region: ['north', 'süd', 'east'][id % 3],
  cents: (id * 7919) % 1000,
}));

export const answer = () => [
  _(ORDERS)
    .groupBy('region')
    .mapValues((orders) => _.sumBy(orders, 'cents'))
    .value(),
  _.orderBy(ORDERS, ['cents', 'id'], ['desc']).slice(0, 5),
  _.merge(_.cloneDeep({ a: [{ b: new Date(0) }] }), { a: [{ c: 2 }] }),
  [_.camelCase('Déjà vu 2go'), _.isEqual(new Map([[1, [2]]]), new Map([[1, [2]]])), _.isPlainObject({})],
  _.template('<%= cents %>')({ cents: 1 }),
  _.template('<%- it.name %> owes <%= it.cents / 100 %>', { variable: 'it' })({
    name: '<shop>',
    cents: 1250,
  }),
];

const early = answer();

export const atTopLevel = () => early;
