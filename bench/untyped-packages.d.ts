/** What `jobs/plugin.ts` uses of the packages that come without types. */
declare module 'lodash' {
  const lodash: { sumBy<Item>(items: Item[], valueOf: (item: Item) => number): number };
  export default lodash;
}

declare module 'papaparse' {
  const papaparse: {
    parse(text: string, options: { header: true; dynamicTyping: true }): { data: unknown[] };
  };
  export default papaparse;
}
