import { type Resource, type Schemas, useWholeList } from "../api";
import {
  CancelReboots,
  ChangeMaintenance,
  EndMaintenance,
  PlanMaintenance,
  StartReboots,
} from "../fleet/maintenance-forms";
import { Hosts, TwoLines, When } from "../fleet/parts";
import { useRights } from "../fleet/roles";
import { count, duration, relative, timeOf, words } from "../lib/format";
import { groupBy, hostList, sumOf } from "../lib/groups";
import { Badge, Card, type Column, Empty, Loaded, PageHeader, Table, type Tone } from "../ui";

type Window = Schemas["MaintenanceWindow"];
type Reboot = Schemas["Reboot"];

function lengthOf({ start, end, repeat }: Window): string {
  const length = start && end ? `For ${duration(timeOf(end) - timeOf(start))}` : "With no end";
  return repeat === "never" ? length : `${length}, ${repeat}`;
}

const stateOf = ({ state, start }: Window) =>
  state === "open" ? (
    <Badge dot tone="warn">
      Under way
    </Badge>
  ) : (
    <Badge tone="info">{start && relative(timeOf(start))}</Badge>
  );

function Windows({ windows }: { windows: Resource<Schemas["MaintenanceWindowList"]> }) {
  const { operates } = useRights();
  const controls = (window: Window) =>
    window.in_site_file ? (
      <span class="muted">In the site file</span>
    ) : (
      <span class="controls">
        <ChangeMaintenance window={window} onDone={windows.reload} />
        <EndMaintenance window={window} onDone={windows.reload} />
      </span>
    );
  const columns: Column<Window>[] = [
    {
      title: "Reason",
      cell: (row) => <TwoLines top={<strong>{row.reason}</strong>} below={row.name} />,
    },
    {
      title: "Start",
      cell: (row) => <TwoLines top={<When time={row.start} />} below={lengthOf(row)} />,
    },
    { title: "State", wideOnly: true, cell: stateOf },
    { title: "Nodes", wideOnly: true, cell: (row) => <Hosts list={row.nodes} /> },
    { title: "", right: true, cell: (row) => operates && controls(row) },
  ];
  const empty = (
    <Empty icon="calendar" title="No maintenance is planned">
      A window keeps jobs off its nodes, and users are told of it as they submit.
    </Empty>
  );
  return (
    <Card flush title="Windows">
      <Loaded resource={windows}>
        {({ items }) => (
          <Table
            label="Windows"
            columns={columns}
            rows={items}
            rowKey={(row) => row.name}
            empty={empty}
          />
        )}
      </Loaded>
    </Card>
  );
}

const stages: Record<Reboot["stage"], Tone> = {
  failed: "bad",
  checking: "info",
  rebooting: "info",
  draining: "warn",
  waiting: "neutral",
};

function batchesOf(reboots: Reboot[]) {
  const order = Object.keys(stages);
  return [...groupBy(reboots, ({ stage, reason }) => `${stage} ${reason}`)]
    .map(([key, alike]) => ({
      ...(alike[0] as Reboot),
      key,
      nodes: hostList(alike.map(({ node }) => node)),
      size: alike.length,
      jobs: sumOf(alike, ({ jobs }) => jobs),
    }))
    .sort((a, b) => order.indexOf(a.stage) - order.indexOf(b.stage));
}

function Reboots({ reboots }: { reboots: Resource<Schemas["RebootList"]> }) {
  const { administers } = useRights();
  const columns: Column<ReturnType<typeof batchesOf>[number]>[] = [
    {
      title: "Stage",
      cell: ({ stage }) => (
        <Badge dot tone={stages[stage]}>
          {words(stage)}
        </Badge>
      ),
    },
    { title: "Nodes", cell: (row) => <Hosts list={row.nodes} /> },
    { title: "Count", right: true, cell: (row) => count(row.size) },
    { title: "Jobs to finish", right: true, wideOnly: true, cell: (row) => count(row.jobs) },
    { title: "Reason", wideOnly: true, cell: (row) => <span class="wrap">{row.reason}</span> },
    {
      title: "",
      right: true,
      cell: ({ stage, nodes }) =>
        administers &&
        stages[stage] !== "info" && <CancelReboots nodes={nodes} onDone={reboots.reload} />,
    },
  ];
  const empty = (
    <Empty icon="refresh" title="No node is due to reboot">
      A rolling reboot takes nodes as they go idle, a few at a time.
    </Empty>
  );
  return (
    <Card flush title="Reboots">
      <Loaded resource={reboots}>
        {({ items }) => (
          <Table
            label="Reboots"
            columns={columns}
            rows={batchesOf(items)}
            rowKey={(row) => row.key}
            empty={empty}
          />
        )}
      </Loaded>
    </Card>
  );
}

export default function Maintenance() {
  const { operates, administers } = useRights();
  const windows = useWholeList("/maintenance", {}, { maintenance: true });
  const reboots = useWholeList("/reboots", {}, { nodes: true });
  return (
    <>
      <PageHeader
        title="Maintenance"
        lede="Times when nodes take no jobs, and reboots that are under way."
      >
        {administers && <StartReboots onDone={reboots.reload} />}
        {operates && <PlanMaintenance onDone={windows.reload} />}
      </PageHeader>
      <Windows windows={windows} />
      <Reboots reboots={reboots} />
    </>
  );
}
