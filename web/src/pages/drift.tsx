import { type Schemas, useWholeList } from "../api";
import { Hosts } from "../fleet/parts";
import { useQuery } from "../frame/router";
import { count } from "../lib/format";
import { groupBy, hostList } from "../lib/groups";
import { Badge, Card, type Column, Empty, Loaded, PageHeader, Table, Tabs } from "../ui";

type Drift = Schemas["Drift"];

const parts: Record<string, string> = { kernel: "Kernel", os: "Operating system", agent: "Agent" };

const views = [
  { id: "differences", label: "Differences" },
  { id: "all", label: "All versions" },
];

const versionsOf = (rows: Drift[]) =>
  [...groupBy(rows, ({ part, found, baseline }) => JSON.stringify([part, found, baseline]))]
    .map(([key, alike]) => ({
      ...(alike[0] as Drift),
      key,
      nodes: hostList(alike.map(({ node }) => node)),
      size: alike.length,
    }))
    .sort((a, b) => Number(b.differs) - Number(a.differs) || a.key.localeCompare(b.key));

const version = (text: string | null, otherwise: string) =>
  text ? <code class="wrap">{text}</code> : <span class="muted">{otherwise}</span>;

const columns: Column<ReturnType<typeof versionsOf>[number]>[] = [
  { title: "Part", cell: ({ part }) => <strong>{parts[part] ?? part}</strong> },
  { title: "Found", cell: ({ found }) => version(found, "Not reported") },
  { title: "Baseline", cell: ({ baseline }) => version(baseline, "Anything") },
  { title: "Nodes", cell: ({ nodes }) => <Hosts list={nodes} /> },
  { title: "Count", right: true, cell: ({ size }) => count(size) },
  {
    title: "State",
    wideOnly: true,
    cell: ({ differs, found }) =>
      differs ? <Badge tone="warn">Differs</Badge> : found && <Badge tone="good">Matches</Badge>,
  },
];

export default function DriftPage() {
  const [view, setView] = useQuery("view", "differences");
  const drift = useWholeList("/drift", { all: view === "all" }, { notices: true });
  const empty = (
    <Empty icon="done" tone="good" title="No node differs from the baseline">
      The site file's <code>baseline</code> names the kernel and system that nodes should run. The
      agent's version is always compared with the controller's.
    </Empty>
  );
  return (
    <>
      <PageHeader
        title="Drift"
        lede="What nodes last said that they run, beside what they should."
      />
      <Tabs label="View" tabs={views} value={view} onChange={setView} />
      <Card flush>
        <Loaded resource={drift}>
          {({ items }) => (
            <Table
              label="Drift"
              columns={columns}
              rows={versionsOf(items)}
              rowKey={(row) => row.key}
              empty={empty}
            />
          )}
        </Loaded>
      </Card>
    </>
  );
}
