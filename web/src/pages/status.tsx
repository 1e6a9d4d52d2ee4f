import { type Schemas, useApi } from "../api";
import { ShareBar, ShareKey, TwoLines } from "../fleet/parts";
import { count, dateTime, percent, plural, relative, timeOf, timeOfDay } from "../lib/format";
import { sumOf } from "../lib/groups";
import { useInterval } from "../lib/hooks";
import {
  Badge,
  Card,
  type Column,
  Icon,
  type IconName,
  Loaded,
  PageHeader,
  Stat,
  Table,
  type Tone,
} from "../ui";

type Status = Schemas["ClusterStatus"];
type Load = Schemas["StatusLoad"];

/** A visitor who is not logged in has no stream of events. */
const REFRESH_S = 30;

const verdicts: Record<Status["state"], { title: string; tone: Tone; icon: IconName }> = {
  up: { title: "All is running", tone: "good", icon: "done" },
  degraded: { title: "Running, with some trouble", tone: "warn", icon: "alert" },
  maintenance: { title: "Under maintenance", tone: "info", icon: "wrench" },
  down: { title: "Not taking jobs", tone: "bad", icon: "alert" },
};

const kinds = [
  { label: "Running jobs", colour: "--series-1", states: ["part used", "full", "draining"] },
  { label: "Idle", colour: "--line-strong", states: ["idle"] },
  { label: "Reserved", colour: "--series-3", states: ["reserved"] },
  { label: "Maintenance", colour: "--series-3", striped: true, states: ["maintenance"] },
  {
    label: "Unavailable",
    colour: "--series-4",
    striped: true,
    states: ["drained", "silent", "down"],
  },
];

const sharesOf = (load: Load) =>
  kinds.map((kind) => ({
    ...kind,
    amount: sumOf(kind.states, (state) => load.states[state] ?? 0),
  }));

const partUsed = (used: number, all: number) => (all > 0 ? percent(used / all) : "");

function Figures({ load, jobs }: Pick<Status, "load" | "jobs">) {
  if (!load || !jobs) return null;
  const closed = sharesOf(load).filter(({ striped }) => striped);
  const stat = (label: string, used: number, all: number) =>
    all > 0 && (
      <Stat label={label} value={percent(used / all)} detail={`${count(used)} of ${count(all)}`} />
    );
  return (
    <div class="grid narrow">
      <Stat
        label="Nodes available"
        value={count(load.nodes - sumOf(closed, ({ amount }) => amount))}
        detail={`of ${count(load.nodes)}`}
      />
      {stat("CPUs in use", load.used_cpus, load.cpus)}
      {stat("GPUs in use", load.used_gpus, load.gpus)}
      <Stat
        label="Jobs running"
        value={count(jobs.running)}
        detail={`${count(jobs.waiting)} waiting`}
      />
    </div>
  );
}

const columns: Column<Status["partitions"][number]>[] = [
  { title: "Partition", cell: ({ name }) => <strong class="wrap">{name}</strong> },
  { title: "Nodes", right: true, cell: ({ load }) => count(load.nodes) },
  {
    title: "Their states",
    cell: ({ load }) => <ShareBar shares={sharesOf(load)} total={load.nodes} />,
  },
  { title: "CPUs used", right: true, cell: ({ load }) => partUsed(load.used_cpus, load.cpus) },
  {
    title: "GPUs used",
    right: true,
    wideOnly: true,
    cell: ({ load }) => partUsed(load.used_gpus, load.gpus),
  },
];

function Maintenance({ maintenance }: Pick<Status, "maintenance">) {
  return (
    <Card title="Maintenance">
      {maintenance.length === 0 && <p class="muted">None is planned.</p>}
      {maintenance.map(({ name, purpose, starts, ends, active, nodes }) => (
        <div key={name} class="entry">
          <TwoLines
            top={<strong>{purpose || name}</strong>}
            below={`${dateTime(timeOf(starts))} until ${ends ? dateTime(timeOf(ends)) : "further notice"} · ${plural(nodes, "node")}`}
          />
          <Badge tone={active ? "warn" : "info"}>{active ? "Now" : relative(timeOf(starts))}</Badge>
        </div>
      ))}
    </Card>
  );
}

function Storage({ filesystems }: Pick<Status, "filesystems">) {
  if (filesystems.length === 0) return null;
  return (
    <Card title="File systems">
      {filesystems.map(({ name, state, troubled_nodes }) => (
        <div key={name} class="entry">
          <span class="wrap">{name}</span>
          <Badge dot tone={state === "up" ? "good" : "warn"}>
            {state === "up" ? "Up" : `Missing on ${plural(troubled_nodes, "node")}`}
          </Badge>
        </div>
      ))}
    </Card>
  );
}

function Report({ status }: { status: Status }) {
  const { state, load } = status;
  const isPartial =
    state === "maintenance" && !!load && 2 * (load.states.maintenance ?? 0) < load.nodes;
  const { title, tone, icon } = verdicts[state];
  return (
    <>
      <section class={`verdict tone-${tone}`} role="status">
        <Icon name={icon} />
        <div>
          <h2>{isPartial ? "Running, with some maintenance" : title}</h2>
          <p>{status.message}</p>
        </div>
      </section>
      <Figures {...status} />
      {status.load && (
        <div class="split">
          <Card flush title="Partitions" actions={<ShareKey shares={kinds} />}>
            <Table
              label="Partitions"
              columns={columns}
              rows={status.partitions}
              rowKey={(row) => row.name}
            />
          </Card>
          <div class="stack">
            <Maintenance {...status} />
            <Storage {...status} />
          </div>
        </div>
      )}
    </>
  );
}

export default function StatusPage() {
  const status = useApi("/status", {}, { maintenance: true });
  useInterval(REFRESH_S, status.reload);
  const { cluster, as_of } = status.data ?? {};
  return (
    <>
      <PageHeader
        title={cluster ? `Status of ${cluster}` : "Status"}
        lede={as_of && `As of ${timeOfDay(timeOf(as_of))}. This page keeps itself up to date.`}
      />
      <Loaded resource={status}>{(data) => <Report status={data} />}</Loaded>
    </>
  );
}
