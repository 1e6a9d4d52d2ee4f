// Each purchase as a bar over the years: its warranty, any extension, and the time until it retires.
import { useState } from "preact/hooks";
import type { Schemas } from "../api";
import { count, DAY, now, plural, relative } from "../lib/format";
import { groupBy, hostList } from "../lib/groups";
import { Badge, Button, Card } from "../ui";
import { ExtendWarranty } from "./inventory-forms";
import { dayText, Hosts, noonOf, ShareKey, TwoLines } from "./parts";
import { useRights } from "./roles";

type Asset = Schemas["Asset"];
type Batch = Asset & { nodes: string; size: number };

const FIRST_SHOWN = 40;
const MOST_YEAR_MARKS = 10;
const SOON = 90 * DAY;

export const endsSoon = ({ status, covered_until }: Asset) =>
  status === "warranty" && !!covered_until && noonOf(covered_until) < now() + SOON;

export const hasDates = (asset: Asset) => !!(asset.covered_until ?? asset.retires);

/** Those whose cover ends soonest come first, and the retired last. */
function batchesOf(assets: Asset[]): Batch[] {
  const keyOf = (each: Asset) =>
    JSON.stringify([
      each.status === "retired",
      each.covered_until ?? each.retires,
      each.owner,
      each.model,
      each.purchased,
      each.warranty_ends,
      each.retires,
    ]);
  return [...groupBy(assets.filter(hasDates), keyOf)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, alike]) => ({
      ...(alike[0] as Asset),
      nodes: hostList(alike.map(({ node }) => node)),
      size: alike.length,
    }));
}

function scaleOf(batches: Batch[]) {
  const thisYear = new Date().getFullYear();
  const years = batches
    .flatMap((each) => [each.purchased, each.covered_until, each.retires])
    .flatMap((day) => (day ? [Number(day.slice(0, 4))] : []));
  const first = years.reduce((a, b) => Math.min(a, b), thisYear - 1);
  const end = years.reduce((a, b) => Math.max(a, b), thisYear) + 1;
  const startOf = (year: number) => noonOf(`${year}-01-01`);
  const place = (time: number) => (100 * (time - startOf(first))) / (startOf(end) - startOf(first));
  const step = Math.ceil((end - first) / MOST_YEAR_MARKS);
  const marks = Array.from(
    { length: Math.ceil((end - first) / step) },
    (_, at) => first + at * step,
  );
  return { place, marks: marks.map((year) => ({ year, left: `${place(startOf(year))}%` })) };
}

type Scale = ReturnType<typeof scaleOf>;

function Track({ batch, scale: { place, marks } }: { batch: Batch; scale: Scale }) {
  const at = (day: string | null) => (day ? place(noonOf(day)) : undefined);
  const bought = at(batch.purchased) ?? 0;
  const retires = at(batch.retires);
  const covered = at(batch.covered_until) ?? bought;
  const initial = at(batch.warranty_ends) ?? covered;
  const span = (kind: string, from: number, to: number) =>
    to > from && <i class={kind} style={{ left: `${from}%`, width: `${to - from}%` }} />;
  const story = [
    batch.purchased && `Bought ${dayText(batch.purchased)}`,
    batch.covered_until && `Covered until ${dayText(batch.covered_until)}`,
    batch.retires && `Retires ${dayText(batch.retires)}`,
  ]
    .filter(Boolean)
    .join(". ");
  return (
    <div class="track" role="img" aria-label={story} title={story}>
      {marks.map(({ year, left }) => (
        <i key={year} class="year" style={{ left }} />
      ))}
      {span("best-effort", covered, retires ?? 100)}
      {span("covered", bought, initial)}
      {span("extended striped", initial, covered)}
      {retires !== undefined && <i class="retires" style={{ left: `${retires}%` }} />}
      <i class="today" style={{ left: `${place(now())}%` }} />
    </div>
  );
}

function outlook(batch: Batch) {
  const { status, covered_until: day } = batch;
  if (status === "retired") return <Badge>Retired</Badge>;
  if (!day) return <Badge>Retires {dayText(batch.retires)}</Badge>;
  if (status !== "warranty") return <Badge tone="bad">Ended {dayText(day)}</Badge>;
  if (endsSoon(batch)) return <Badge tone="warn">Ends {relative(noonOf(day))}</Badge>;
  return <span class="small muted nowrap">Until {dayText(day)}</span>;
}

const key = [
  { label: "Warranty", colour: "--series-1" },
  { label: "Extension", colour: "--series-3", striped: true },
  { label: "Best effort", colour: "--line-strong" },
];

export function WarrantyTimeline({ assets, onDone }: { assets: Asset[]; onDone: () => void }) {
  const { operates } = useRights();
  const [all, setAll] = useState(false);
  const batches = batchesOf(assets);
  const scale = scaleOf(batches);
  const legend = (
    <>
      <ShareKey shares={key} />
      <span class="small muted">◆ Retirement</span>
    </>
  );
  return (
    <Card flush title="Warranty timeline" actions={legend}>
      <ul class="timeline-of-cover plain-list" aria-label="Warranty timeline">
        <li class="axis small muted" aria-hidden="true">
          <div class="track">
            {scale.marks.map(({ year, left }) => (
              <span key={year} style={{ left }}>
                {year}
              </span>
            ))}
            <b style={{ left: `${scale.place(now())}%` }}>Today</b>
          </div>
        </li>
        {batches.slice(0, all ? undefined : FIRST_SHOWN).map((batch) => (
          <li key={batch.nodes}>
            <TwoLines
              top={<Hosts list={batch.nodes} />}
              below={[plural(batch.size, "node"), batch.model, batch.owner]
                .filter(Boolean)
                .join(" · ")}
            />
            <Track batch={batch} scale={scale} />
            <div class="controls">
              {outlook(batch)}
              {operates && batch.status !== "retired" && (
                <ExtendWarranty nodes={batch.nodes} onDone={onDone} />
              )}
            </div>
          </li>
        ))}
      </ul>
      {!all && batches.length > FIRST_SHOWN && (
        <div class="pager">
          <Button small label={`Show all ${count(batches.length)}`} onClick={() => setAll(true)} />
        </div>
      )}
    </Card>
  );
}
