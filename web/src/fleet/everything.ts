const LONGEST_PAGE = 10000;

/** The items of all of a list's pages. */
export async function everything<Item>(
  page: (query: {
    limit: number;
    cursor?: string;
  }) => Promise<{ items: Item[]; next: string | null }>,
): Promise<Item[]> {
  let all: Item[] = [];
  let cursor: string | undefined;
  do {
    const { items, next } = await page({ limit: LONGEST_PAGE, cursor });
    all = all.concat(items);
    cursor = next ?? undefined;
  } while (cursor);
  return all;
}
