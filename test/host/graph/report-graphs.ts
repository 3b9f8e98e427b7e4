import { GraphBuilder } from '../../../host/graph/model/builder.js';
import { DEFAULT_LIMITS } from '../../../host/graph/model/limits.js';

/** A snapshot of `[from, relation, to, state]` edges. `finish` may add to it. */
export function snapshotOf(edges, finish?: (builder: GraphBuilder) => void) {
  const builder = new GraphBuilder(DEFAULT_LIMITS);
  for (const [index, [from, relation, to, state = 'allowed']] of edges.entries()) {
    builder.edge({ from, relation, to, state, at: { file: 'peerward.yaml', line: index + 1 } });
  }
  finish?.(builder);
  return builder.build();
}

export const SHOP = snapshotOf(
  [
    ['client:shop', 'calls', 'operation:pricing.quote', 'receipted'],
    ['client:shop', 'calls', 'operation:site.publish', 'denied'],
    ['client:editor', 'calls', 'operation:site.publish'],
    ['client:editor', 'calls', 'operation:@scripts.run'],
    ['peer:pricing', 'exports', 'operation:pricing.quote', 'declared'],
    ['peer:site', 'exports', 'operation:site.publish', 'declared'],
    ['peer:@scripts', 'exports', 'operation:@scripts.run', 'declared'],
    ['operation:pricing.quote', 'uses', 'grant:pricing.rate', 'receipted'],
    ['operation:pricing.quote', 'uses', 'grant:pricing.stock'],
    ['operation:pricing.quote', 'uses', 'grant:site.files', 'blocked'],
    ['operation:site.publish', 'uses', 'grant:site.files'],
    ['operation:@scripts.run', 'uses', 'grant:@scripts.run'],
    ['grant:pricing.rate', 'reaches', 'asset:host/https://api.example.com'],
    ['grant:pricing.rate', 'reads', 'secret:RATES_TOKEN'],
    ['grant:site.files', 'reaches', 'asset:folder/site'],
    ['grant:@scripts.run', 'runs', 'asset:command/node'],
    ['control:review', 'guards', 'operation:site.publish', 'declared'],
  ],
  (builder) => builder.node('grant:pricing.stock', { opaque: 'true' }),
);

/** Ten nodes for each team. One team in forty breaks the built-in policy. */
export function company(teams: number) {
  const edges = [];
  for (let team = 0; team < teams; team++) {
    const name = `team-${String(team).padStart(4, '0')}`;
    const far = team % 40 === 39 ? `secret:${name}` : `asset:host/https://${name}.example.org`;
    for (const verb of ['read', 'write', 'list']) {
      edges.push(
        [`peer:${name}`, 'exports', `operation:${name}.${verb}`, 'declared'],
        [`client:${name}`, 'calls', `operation:${name}.${verb}`],
        [`operation:${name}.${verb}`, 'uses', `grant:${name}.fetch`],
      );
    }
    const other = `team-${String((team * 7) % teams).padStart(4, '0')}`;
    edges.push(
      [`client:${other}`, 'calls', `operation:${name}.list`],
      [`operation:${name}.write`, 'uses', `grant:${name}.send`],
      [`operation:${name}.write`, 'uses', `grant:${name}.log`],
      [`grant:${name}.fetch`, 'reaches', `asset:host/https://${name}.example.com`],
      [`grant:${name}.send`, 'reaches', far],
    );
  }
  return snapshotOf(edges);
}
