import MiniSearch from 'minisearch';

export interface SearchInput {
  documents: { id: number; text: string }[];
  queries: string[];
}

/** Builds an index, and gives the ten best documents for each query. */
export function work({ documents, queries }: SearchInput): number[][] {
  const index = new MiniSearch({ fields: ['text'] });
  index.addAll(documents);
  return queries.map((query) => {
    const best = index.search(query, { prefix: true }).slice(0, 10);
    return best.map((hit) => hit.id as number);
  });
}
