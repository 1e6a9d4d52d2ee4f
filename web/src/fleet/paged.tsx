import type { ComponentChildren } from "preact";
import type { Resource } from "../api";
import { type Column, Loaded, Pager, Table, type usePaging } from "../ui";

/** A list of the API's, a page at a time. */
export function PagedTable<Row>(props: {
  label: string;
  resource: Resource<{ items: Row[]; next: string | null; total: number | null }>;
  paging: ReturnType<typeof usePaging>;
  columns: readonly Column<Row>[];
  rowKey: (row: Row) => string;
  stacks?: boolean;
  empty?: ComponentChildren;
}) {
  const { resource, paging, ...table } = props;
  return (
    <Loaded resource={resource}>
      {(list) => (
        <>
          <Table {...table} rows={list.items} />
          <Pager paging={paging} list={list} />
        </>
      )}
    </Loaded>
  );
}

/** The present page of a list that is all at hand, in the form that a Pager takes. */
export function pageOf<Row>(all: Row[], { skipped, query }: ReturnType<typeof usePaging>) {
  const end = skipped + query.limit;
  return {
    items: all.slice(skipped, end),
    next: end < all.length ? `${end}` : null,
    total: all.length,
  };
}
