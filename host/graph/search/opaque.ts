/**
 * Opaque nodes have no edge to what they really reach, so a search that finds no path past one proves nothing.
 * @module
 */
import { kindOf, type NodeKind } from '../model/types.js';
import type { Graph } from './graph.js';

/** What opaque code could use or call. */
const USABLE_KINDS: NodeKind[] = ['asset', 'secret', 'tool', 'operation', 'grant'];

/** Whether an opaque node could reach the node with this id, or a node that this selector matches. */
export function isUsable(selector: string): boolean {
  const [kind] = selector.split(':', 1);
  return kind!.includes('*') || USABLE_KINDS.includes(kindOf(selector));
}

export function opaqueNodes({ snapshot }: Graph): number[] {
  return snapshot.nodes.flatMap(({ labels }, node) => (Object.hasOwn(labels, 'opaque') ? [node] : []));
}
