import { GraphBuilder } from '../../../host/graph/model/builder.js';
import { DEFAULT_LIMITS } from '../../../host/graph/model/limits.js';

/** Each edge is `[from, to, state, relation]`, and stands on the next line of a config. */
export function graphOf(edges, { labels = {}, limits = {} } = {}) {
  const builder = new GraphBuilder({ ...DEFAULT_LIMITS, ...limits });
  for (const [index, [from, to, state = 'allowed', relation = 'uses']] of edges.entries()) {
    builder.edge({ from, to, state, relation, at: { file: 'conf/peer ward.yaml', line: index + 1 } });
  }
  for (const [id, each] of Object.entries(labels)) builder.node(id, each);
  return builder.build();
}

export const SHOP = [
  ['client:app', 'operation:shop.pay', 'routable'],
  ['peer:shop', 'operation:shop.pay', 'declared'],
  ['operation:shop.pay', 'grant:shop.fetch'],
  ['grant:shop.fetch', 'asset:host/https://pay.example'],
  ['grant:shop.fetch', 'secret:PAY_KEY'],
];

export const HOSTILE = 'x"\\N];<script>&amp;\n```\n%%{init}%% --> [a](b) {0} \u001b[2J\u202e';
