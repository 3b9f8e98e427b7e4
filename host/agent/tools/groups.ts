/**
 * Builds nested groups from flat paths.
 * @module
 */

export interface Groups<Member> {
  [key: string]: Member | Groups<Member>;
}

/** The groups have no prototype, since an MCP server may name a tool `__proto__`. */
export function nest<Member>(entries: Iterable<readonly [path: string[], member: Member]>): Groups<Member> {
  const newGroup = (): Groups<Member> => Object.create(null) as Groups<Member>;
  const root = newGroup();
  for (const [path, member] of entries) {
    let group = root;
    for (const key of path.slice(0, -1)) group = group[key] ??= newGroup();
    group[path.at(-1) as string] = member;
  }
  return root;
}
