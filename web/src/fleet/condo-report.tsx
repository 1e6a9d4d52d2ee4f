// What owners used, lent and borrowed: a row for each condo, or for each month of one.
import { type Schemas, useWholeList } from "../api";
import { useQuery } from "../frame/router";
import { count, duration, percent } from "../lib/format";
import { Card, type Column, Empty, Loaded, Select, Table } from "../ui";
import { GUESTS, OWNERS, UseBar } from "./condo-use";
import { CondoLink, ShareKey } from "./parts";

type Row = Schemas["CondoPeriod"];
type Unit = "cpu" | "gpu";

const SITE = "(site)";
const monthName = new Intl.DateTimeFormat("en", { month: "long", year: "numeric" });

function periodChoices(onlyYears: boolean) {
  const today = new Date();
  const year = today.getFullYear();
  const months = [0, 1, 2].map((back) => {
    const first = new Date(year, today.getMonth() - back);
    const value = `${first.getFullYear()}-${`${first.getMonth() + 1}`.padStart(2, "0")}`;
    return { value, label: monthName.format(first) };
  });
  const quarters = [0, 3].map((back) => {
    const day = new Date(year, today.getMonth() - back);
    const quarter = `Q${Math.floor(day.getMonth() / 3) + 1}`;
    return { value: `${day.getFullYear()}-${quarter}`, label: `${quarter} ${day.getFullYear()}` };
  });
  const years = [0, 1, 2].map((back) => ({ value: `${year - back}`, label: `${year - back}` }));
  return onlyYears ? years : [...months, ...quarters, ...years];
}

const figure = (
  title: string,
  valueOf: (row: Row) => number | null,
  format = hours,
): Column<Row> => ({
  title,
  right: true,
  sortBy: (row) => valueOf(row) ?? -1,
  cell: (row) => {
    const value = valueOf(row);
    return value === null ? "–" : format(value);
  },
});

const hours = (amount: number) =>
  count(amount < 10 ? Number(amount.toFixed(1)) : Math.round(amount));

function columnsFor(unit: Unit, byMonth: boolean): Column<Row>[] {
  const capacity = (row: Row) => row[`capacity_${unit}_h`] ?? 0;
  const used = (row: Row) => row[`used_${unit}_h`];
  const lent = (row: Row) => row[`lent_${unit}_h`];
  const name = ({ condo }: Row) =>
    condo === SITE ? <span class="muted nowrap">The site's own</span> : <CondoLink name={condo} />;
  return [
    byMonth
      ? { title: "Month", cell: (row) => <span class="nowrap">{row.period}</span> }
      : { title: "Condo", cell: name, sortBy: (row) => row.condo },
    {
      title: "Share of capacity",
      wideOnly: true,
      cell: (row) =>
        capacity(row) > 0 && <UseBar owners={used(row)} guests={lent(row)} total={capacity(row)} />,
    },
    figure(
      "Busy",
      (row) => (capacity(row) ? (used(row) + lent(row)) / capacity(row) : null),
      percent,
    ),
    figure("Used", used),
    figure("Lent", lent),
    figure("Borrowed", (row) => row[`borrowed_${unit}_h`]),
    figure("Guests lost", (row) => row[`guests_lost_${unit}_h`]),
    figure("Evicted", (row) => row.guests_evicted, count),
    figure("Wait at home", (row) => row.mean_wait_s, duration),
    figure("Wait away", (row) => row.away_mean_wait_s, duration),
  ];
}

const units = [
  { value: "cpu", label: "CPU-hours" },
  { value: "gpu", label: "GPU-hours" },
];

export function CondoReport({ condo }: { condo?: string }) {
  const periods = periodChoices(!!condo);
  const [period, setPeriod] = useQuery("period", periods[0]?.value);
  const [unit, setUnit] = useQuery("unit", "cpu");
  const report = useWholeList("/condo-report", {
    // The present one is left to the controller, whose zone may differ.
    period: period === periods[0]?.value ? undefined : period,
    condo,
    by: condo ? "month" : undefined,
  });
  const controls = (
    <>
      <ShareKey shares={[OWNERS, GUESTS]} />
      <Select bare label="Period" choices={periods} value={period} onChange={setPeriod} />
      <Select bare label="Unit" choices={units} value={unit} onChange={setUnit} />
    </>
  );
  return (
    <Card flush title="Report" actions={controls}>
      <Loaded resource={report}>
        {({ items }) => (
          <Table
            label="Condo report"
            columns={columnsFor(unit === "gpu" ? unit : "cpu", !!condo)}
            rows={items}
            rowKey={(row) => row.condo + row.period}
            empty={<Empty icon="report" title="Nothing ran in this period" />}
          />
        )}
      </Loaded>
      <p class="footnote small muted">
        Used is by a condo's people on its nodes, and lent by anyone else there. Borrowed is by its
        people as guests. Guests lost is the work that was thrown away to make room for them. Waits
        are means.
      </p>
    </Card>
  );
}
