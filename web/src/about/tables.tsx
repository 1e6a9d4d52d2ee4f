// The tables of "About this cluster".
import type { ComponentChildren } from "preact";
import type { Schemas } from "../api";
import { dayText, Hosts, noonOf, TwoLines } from "../fleet/parts";
import { bytes, count, DAY, mebibytes, now, words } from "../lib/format";
import { Badge, Card, type Column, Table } from "../ui";

/** Leaves out the columns that the site says nothing in, and itself if it has no rows. */
function Section<Row>(props: {
  title: string;
  note?: string;
  rows: Row[];
  columns: Column<Row>[];
  rowKey: (row: Row) => string;
}) {
  const { title, rows } = props;
  if (rows.length === 0) return null;
  const columns = props.columns.filter((column) => rows.some(column.cell));
  return (
    <Card flush title={title} actions={props.note && <span class="small muted">{props.note}</span>}>
      <Table stacks label={title} columns={columns} rows={rows} rowKey={props.rowKey} />
    </Card>
  );
}

const lines = (top: ComponentChildren, below: string) =>
  (top || below) && <TwoLines top={top} below={below} />;
const code = (text: string) => text && <code>{text}</code>;

const services = { ssh: "SSH", portal: "Web portal", transfer: "Data transfer" };

export const Access = ({ access }: Schemas["About"]) => (
  <Section
    title="Getting in"
    rows={access}
    rowKey={(row) => row.nodes}
    columns={[
      { title: "Nodes", cell: (row) => <Hosts list={row.nodes} /> },
      { title: "Alias", cell: (row) => code(row.alias) },
      { title: "Used for", cell: (row) => row.serves.map((name) => services[name]).join(", ") },
      { title: "CPU", wideOnly: true, cell: (row) => row.cpu_model },
      { title: "Notes", cell: (row) => row.description },
    ]}
  />
);

function service({ in_service, retires }: Schemas["AboutHardware"]) {
  if (!in_service) return <Badge>Out of service</Badge>;
  const isNear = noonOf(retires) < now() + 365 * DAY;
  return retires && <Badge tone={isNear ? "warn" : "neutral"}>Retires {dayText(retires)}</Badge>;
}

export const Hardware = ({ hardware }: Schemas["About"]) => (
  <Section
    title="Compute nodes"
    note="Amounts are those of each node"
    rows={hardware}
    rowKey={(row) => row.nodes}
    columns={[
      { title: "Nodes", cell: (row) => lines(<Hosts list={row.nodes} />, row.description) },
      { title: "Count", right: true, cell: (row) => count(row.count) },
      { title: "CPU", cell: (row) => lines(row.cpu_model, row.features.join(", ")) },
      { title: "Cores", right: true, cell: (row) => count(row.cores) },
      { title: "Memory", right: true, cell: (row) => mebibytes(row.memory_mib) },
      { title: "Disk", right: true, cell: (row) => row.tmp_mib > 0 && mebibytes(row.tmp_mib) },
      {
        title: "GPUs",
        cell: (row) => row.gpu_model && <span class="nowrap">{row.gpu_model}</span>,
      },
      { title: "Network", cell: (row) => row.network },
      { title: "Owner", cell: (row) => row.owner },
      { title: "Service", cell: service },
    ]}
  />
);

const capital = (phrase: string) => words(phrase.charAt(0)) + phrase.slice(1);

export const Storage = ({ storage }: Schemas["About"]) => (
  <Section
    title="Storage"
    rows={storage}
    rowKey={(row) => row.name}
    columns={[
      { title: "Name", cell: (row) => lines(<strong>{row.name}</strong>, row.description) },
      { title: "Path", cell: (row) => lines(code(row.path), row.variable && `$${row.variable}`) },
      { title: "Type", cell: (row) => row.type },
      { title: "Size", right: true, cell: (row) => row.size_bytes > 0 && bytes(row.size_bytes) },
      { title: "Quota", cell: (row) => capital(row.quota) },
      { title: "Purge", cell: (row) => capital(row.purge) },
      { title: "Backup", cell: (row) => capital(row.backup) },
    ]}
  />
);

const partitionName = ({ name, kind, is_default }: Schemas["AboutPartition"]) => (
  <span class="nowrap">
    <strong>{name}</strong> {is_default && <Badge tone="good">Default</Badge>}{" "}
    {kind !== "general" && (
      <Badge tone={kind === "guest" ? "info" : "neutral"}>{words(kind)}</Badge>
    )}
  </span>
);

export const Partitions = ({ partitions }: Schemas["About"]) => (
  <Section
    title="Partitions"
    rows={partitions}
    rowKey={(row) => row.name}
    columns={[
      { title: "Partition", cell: partitionName },
      { title: "Nodes", right: true, cell: ({ totals }) => count(totals.nodes) },
      { title: "Cores", right: true, cell: ({ totals }) => count(totals.cores) },
      { title: "GPUs", right: true, cell: ({ totals }) => totals.gpus > 0 && count(totals.gpus) },
      { title: "Terms", cell: (row) => <div class="terms">{row.sentences.join(" ")}</div> },
    ]}
  />
);
