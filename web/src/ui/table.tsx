import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./icon";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** For numbers and buttons. */
  right?: boolean;
  /** Left out on a phone. */
  wideOnly?: boolean;
  /** Lets the reader sort the rows at hand by this column. */
  sortBy?: (row: Row) => string | number;
}

export interface Selection {
  keys: ReadonlySet<string>;
  onChange: (keys: Set<string>) => void;
}

interface Order {
  title: string;
  sign: number;
}

const collator = new Intl.Collator(undefined, { numeric: true });
const classOf = <Row,>(column: Column<Row>) =>
  `${column.right ? "right" : ""} ${column.wideOnly ? "wide-only" : ""}`;

function sorted<Row>(rows: readonly Row[], columns: readonly Column<Row>[], order?: Order) {
  const by = columns.find((column) => column.title === order?.title)?.sortBy;
  if (!order || !by) return rows;
  const compare = (a: string | number, b: string | number) =>
    typeof a === "number" && typeof b === "number" ? a - b : collator.compare(`${a}`, `${b}`);
  return [...rows].sort((a, b) => order.sign * compare(by(a), by(b)));
}

function Heading<Row>(props: { column: Column<Row>; order?: Order; onSort: (to: Order) => void }) {
  const { title, sortBy } = props.column;
  const sign = props.order?.title === title ? props.order.sign : 0;
  return (
    <th
      scope="col"
      class={classOf(props.column)}
      aria-sort={sign === 0 ? undefined : sign > 0 ? "ascending" : "descending"}
    >
      {sortBy ? (
        <button type="button" onClick={() => props.onSort({ title, sign: -sign || 1 })}>
          {title} {sign !== 0 && <Icon name={sign > 0 ? "up" : "down"} />}
        </button>
      ) : (
        title
      )}
    </th>
  );
}

function Pick(props: { label: string; keys: string[]; selection: Selection }) {
  const picked = props.keys.filter((key) => props.selection.keys.has(key)).length;
  const all = picked === props.keys.length;
  function toggle() {
    const keys = new Set(props.selection.keys);
    for (const key of props.keys) keys[all ? "delete" : "add"](key);
    props.selection.onChange(keys);
  }
  return (
    <input
      type="checkbox"
      aria-label={props.label}
      checked={all}
      indeterminate={picked > 0 && !all}
      onChange={toggle}
    />
  );
}

export function Table<Row>(props: {
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  rowKey: (row: Row) => string;
  /** Drawn in place of a table with no rows. */
  empty?: ComponentChildren;
  selection?: Selection;
  /** On a phone each row becomes a list of its cells, for a table that must show them all. */
  stacks?: boolean;
}) {
  const { columns, rowKey, selection } = props;
  const [order, setOrder] = useState<Order>();
  if (props.rows.length === 0) return <>{props.empty}</>;
  return (
    <div class="table-scroll">
      <table class={props.stacks ? "table stacks" : "table"} aria-label={props.label}>
        <thead>
          <tr>
            {selection && (
              <th class="pick">
                <Pick label="Select all" keys={props.rows.map(rowKey)} selection={selection} />
              </th>
            )}
            {columns.map((column) => (
              <Heading key={column.title} column={column} order={order} onSort={setOrder} />
            ))}
          </tr>
        </thead>
        <tbody>
          {sorted(props.rows, columns, order).map((row) => (
            <tr key={rowKey(row)} class={selection?.keys.has(rowKey(row)) ? "picked" : undefined}>
              {selection && (
                <td class="pick">
                  <Pick
                    label={`Select ${rowKey(row)}`}
                    keys={[rowKey(row)]}
                    selection={selection}
                  />
                </td>
              )}
              {columns.map((column) => (
                <td key={column.title} data-title={column.title} class={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
