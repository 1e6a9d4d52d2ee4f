/** In the order of their first members. */
export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string) {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const members = groups.get(key);
    if (members) members.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export const sumOf = <Item>(items: readonly Item[], amountOf: (item: Item) => number) =>
  items.reduce((sum, item) => sum + amountOf(item), 0);

/** Folds neighbours into ranges, as the commands write and read them: "n[01-04,07],big". */
export function hostList(names: readonly string[]): string {
  const runs: { prefix: string; ranges: [string, string][] }[] = [];
  for (const name of names) {
    const [, prefix = name, digits = ""] = /^(.*?)(\d{1,9})$/.exec(name) ?? [];
    const run = runs.at(-1);
    const range = digits && run?.prefix === prefix ? run.ranges.at(-1) : undefined;
    if (!run || !range) runs.push({ prefix, ranges: digits ? [[digits, digits]] : [] });
    else if (`${Number(range[1]) + 1}`.padStart(range[1].length, "0") === digits) range[1] = digits;
    else run.ranges.push([digits, digits]);
  }
  return runs
    .map(({ prefix, ranges }) => {
      const inside = ranges.map(([from, to]) => (from === to ? from : `${from}-${to}`)).join();
      return /[,-]/.test(inside) ? `${prefix}[${inside}]` : prefix + inside;
    })
    .join();
}
