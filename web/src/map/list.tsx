// The map's nodes as a table.
import { count } from "../lib/format";
import { type Column, pageOf, Pager, Table, usePaging } from "../ui";
import { StateLabel } from "./legend";
import type { MapNode } from "./nodes";

const PAGE = 50;

export function NodeList(props: {
  nodes: MapNode[];
  filter: unknown;
  onChoose: (name: string) => void;
}) {
  const paging = usePaging(PAGE, props.filter);
  const list = pageOf(props.nodes, paging);
  const part = (used: number, all: number) => all > 0 && `${count(used)} / ${count(all)}`;
  const columns: Column<MapNode>[] = [
    {
      title: "Node",
      cell: ({ name }) => (
        <button type="button" class="link" onClick={() => props.onChoose(name)}>
          {name}
        </button>
      ),
    },
    { title: "State", cell: (node) => <StateLabel state={node.state} /> },
    { title: "CPUs", right: true, cell: (node) => part(node.usedCpus, node.cpus) },
    { title: "GPUs", right: true, wideOnly: true, cell: (node) => part(node.usedGpus, node.gpus) },
    { title: "Switch", wideOnly: true, cell: (node) => node.switch },
    { title: "Condo", wideOnly: true, cell: (node) => node.condo },
    { title: "Reason", wideOnly: true, cell: (node) => <span class="clip">{node.reason}</span> },
  ];
  return (
    <div class="bleed">
      <Table label="Nodes" columns={columns} rows={list.items} rowKey={(node) => node.name} />
      <Pager paging={paging} list={list} />
    </div>
  );
}
