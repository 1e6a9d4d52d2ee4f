import { type Schemas, useApi } from "../api";
import { Cover, dayText, NodeLink, TwoLines, When } from "../fleet/parts";
import { CloseRepair, EditRepair, OpenRepair } from "../fleet/repair-forms";
import { useRights } from "../fleet/roles";
import { useQuery } from "../frame/router";
import { Badge, Card, type Column, Empty, PagedTable, PageHeader, Tabs, usePaging } from "../ui";

type Repair = Schemas["Repair"];

const views = [
  { id: "open", label: "Open" },
  { id: "all", label: "All" },
];

const facts: Column<Repair>[] = [
  { title: "No.", wideOnly: true, cell: ({ id }) => <span class="muted">{id}</span> },
  {
    title: "Node",
    cell: (row) => <TwoLines top={<NodeLink name={row.node} />} below={row.component} />,
  },
  { title: "Problem", cell: (row) => <TwoLines top={row.problem} below={row.resolution} /> },
  {
    title: "Cover",
    wideOnly: true,
    cell: ({ status, covered_until: day }) => (
      <TwoLines
        top={<Cover status={status} />}
        below={day && `${status === "warranty" ? "Until" : "Ended"} ${dayText(day)}`}
      />
    ),
  },
  { title: "Ticket", wideOnly: true, cell: ({ ticket }) => <span class="clip">{ticket}</span> },
  {
    title: "Opened",
    wideOnly: true,
    cell: (row) => <TwoLines top={<When time={row.opened} />} below={row.opened_by} />,
  },
];

export default function Repairs() {
  const { operates } = useRights();
  const [view, setView] = useQuery("view", "open");
  const paging = usePaging(50, view);
  const repairs = useApi("/repairs", { query: { all: view === "all", ...paging.query } });
  const onDone = repairs.reload;
  const controls = (repair: Repair) =>
    repair.closed ? (
      <Badge tone="good">
        Closed <When time={repair.closed} />
      </Badge>
    ) : (
      operates && (
        <span class="controls">
          <EditRepair repair={repair} onDone={onDone} />
          <CloseRepair repair={repair} onDone={onDone} />
        </span>
      )
    );
  return (
    <>
      <PageHeader title="Repairs" lede="Faults of the hardware. Those under warranty come first.">
        {operates && <OpenRepair onDone={onDone} />}
      </PageHeader>
      <Tabs label="View" tabs={views} value={view} onChange={setView} />
      <Card flush>
        <PagedTable
          label="Repairs"
          resource={repairs}
          paging={paging}
          columns={[...facts, { title: "", right: true, cell: controls }]}
          rowKey={({ id }) => `${id}`}
          empty={
            <Empty icon="done" tone="good" title="Nothing is waiting for repair">
              When a fault is reported, it is listed here and the node's owners are told.
            </Empty>
          }
        />
      </Card>
    </>
  );
}
