// Lists that are shown a page at a time.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Resource } from "../api/resource";
import { count } from "../lib/format";
import { Button } from "./button";
import { Loaded } from "./states";
import { Table } from "./table";

export type Paging = ReturnType<typeof usePaging>;

export interface PagedProps<Row> {
  resource: Resource<{ items: Row[]; next?: string | null; total?: number | null }>;
  paging: Paging;
}

/** The way through a list's pages. It starts again whenever `filter` changes. */
export function usePaging(limit: number, filter: unknown = "") {
  const key = JSON.stringify(filter);
  const [state, setState] = useState({ key, trail: [] as string[] });
  if (state.key !== key) setState({ key, trail: [] });
  const trail = state.key === key ? state.trail : [];
  return {
    /** To be spread into the request's query. */
    query: { limit, cursor: trail.at(-1) },
    skipped: trail.length * limit,
    forward: (cursor: string) => setState({ key, trail: [...trail, cursor] }),
    back: () => setState({ key, trail: trail.slice(0, -1) }),
  };
}

export function Pager(props: {
  paging: Paging;
  list: { items: readonly unknown[]; next?: string | null; total?: number | null };
}) {
  const { skipped, back, forward } = props.paging;
  const { items, next, total } = props.list;
  if (skipped === 0 && !next) return null;
  return (
    <nav class="pager row" aria-label="Pages">
      <span class="grow muted">
        {items.length > 0 && `${count(skipped + 1)}–${count(skipped + items.length)}`}
        {items.length > 0 && total != null && ` of ${count(total)}`}
      </span>
      <Button small label="Previous" disabled={skipped === 0} onClick={back} />
      <Button small label="Next" disabled={!next} onClick={() => next && forward(next)} />
    </nav>
  );
}

/** A page of one of the API's lists once it has come, with the buttons that lead to the others. */
export function Paged<Row>(
  props: PagedProps<Row> & { children: (rows: Row[]) => ComponentChildren },
) {
  return (
    <Loaded resource={props.resource}>
      {(list) => (
        <>
          {props.children(list.items)}
          <Pager paging={props.paging} list={list} />
        </>
      )}
    </Loaded>
  );
}

export function PagedTable<Row>(
  props: PagedProps<Row> & Omit<Parameters<typeof Table<Row>>[0], "rows">,
) {
  const { resource, paging, ...table } = props;
  return <Paged {...{ resource, paging }}>{(rows) => <Table {...table} rows={rows} />}</Paged>;
}

/** The present page of a list that is all at hand, in the form that a Pager takes. */
export function pageOf<Row>(all: Row[], { skipped, query }: Paging) {
  const end = skipped + query.limit;
  return {
    items: all.slice(skipped, end),
    next: end < all.length ? `${end}` : null,
    total: all.length,
  };
}
