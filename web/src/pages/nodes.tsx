import { useMemo, useState } from "preact/hooks";
import { useRights } from "../fleet/roles";
import { navigate, useQuery } from "../frame/router";
import { count, percent, plural } from "../lib/format";
import { groupBy, sumOf } from "../lib/groups";
import { Drain, Resume } from "../map/actions";
import { MapCanvas } from "../map/canvas";
import { NodeDetails, Troubles } from "../map/details";
import { scaleFor, scales } from "../map/layout";
import { Legend } from "../map/legend";
import { NodeList } from "../map/list";
import { useLiveNodes } from "../map/live";
import { groupsOf, type MapNode, search } from "../map/nodes";
import { Button, Card, Checkbox, Empty, Loaded, PageHeader, SearchBox, Tabs } from "../ui";

const views = [
  { id: "switch", label: "By switch" },
  { id: "condo", label: "By condo" },
  { id: "list", label: "List" },
];

function summary(nodes: MapNode[]): string {
  const inUse = (noun: string, used: number, all: number) =>
    all > 0 && `${percent(used / all)} of ${plural(all, noun)} in use`;
  const sum = (key: "cpus" | "usedCpus" | "gpus" | "usedGpus") => sumOf(nodes, (node) => node[key]);
  return [
    plural(nodes.length, "node"),
    inUse("CPU", sum("usedCpus"), sum("cpus")),
    inUse("GPU", sum("usedGpus"), sum("gpus")),
  ]
    .filter(Boolean)
    .join(" · ");
}

function useFilter(nodes: MapNode[]) {
  const [text, setText] = useQuery("search");
  const [states, setStates] = useQuery("state");
  const [gpus, setGpus] = useQuery("gpus");
  const { shown, counts } = useMemo(() => {
    const found = search(gpus ? nodes.filter((node) => node.gpus > 0) : nodes, text);
    const picked = states.split(",");
    const byState = [...groupBy(found, (node) => node.state)];
    return {
      shown: states ? found.filter((node) => picked.includes(node.state)) : found,
      counts: Object.fromEntries(byState.map(([state, alike]) => [state, alike.length])),
    };
  }, [nodes, text, states, gpus]);
  return {
    shown,
    key: [text, states, gpus],
    controls: (
      <>
        <SearchBox label="Name, switch, condo or reason" value={text} onChange={setText} />
        {nodes.some((node) => node.gpus > 0) && (
          <Checkbox label="With GPUs" checked={!!gpus} onChange={(on) => setGpus(on ? "1" : "")} />
        )}
      </>
    ),
    legend: (
      <Legend
        counts={counts}
        picked={states ? states.split(",") : []}
        onPick={(picked) => setStates(picked.join())}
      />
    ),
  };
}

function Zoom({ level, onChange }: { level: number; onChange: (level: number) => void }) {
  const step = (label: string, icon: "minus" | "plus", to: number) => (
    <Button
      small
      iconOnly
      {...{ label, icon }}
      disabled={!scales[to]}
      onClick={() => onChange(to)}
    />
  );
  return (
    <span class="controls">
      {step("Zoom out", "minus", level - 1)}
      {step("Zoom in", "plus", level + 1)}
    </span>
  );
}

function Overview({ nodes }: { nodes: MapNode[] }) {
  const [view, setView] = useQuery("view", "switch");
  const [chosen, choose] = useQuery("node");
  const [zoom, setZoom] = useState<number>();
  const { shown, key, controls, legend } = useFilter(nodes);
  const groups = useMemo(() => groupsOf(shown, view === "condo" ? view : "switch"), [shown, view]);
  const level = zoom ?? scaleFor(shown.length);
  const tabs = views.filter(({ id }) => id !== "condo" || nodes.some((node) => node.condo));

  function contents() {
    if (shown.length === 0) {
      const clear = <Button label="Show every node" onClick={() => navigate("/nodes")} />;
      return (
        <Empty icon="search" title="No node matches" actions={clear}>
          Try other words, or fewer filters.
        </Empty>
      );
    }
    if (view === "list") return <NodeList nodes={shown} filter={key} onChoose={choose} />;
    const scale = scales[level] ?? scales[0];
    return <MapCanvas groups={groups} scale={scale} chosen={chosen} onChoose={choose} />;
  }

  return (
    <>
      <Tabs label="View" tabs={tabs} value={view} onChange={setView} />
      <div class="split map-split">
        <Card>
          <div class="row">
            {controls}
            <span class="grow muted nowrap map-count">
              {shown.length < nodes.length && `${count(shown.length)} of ${count(nodes.length)}`}
            </span>
            {view !== "list" && <Zoom level={level} onChange={setZoom} />}
          </div>
          {legend}
          {contents()}
        </Card>
        {chosen ? (
          <NodeDetails key={chosen} name={chosen} onClose={() => choose("")} />
        ) : (
          <Troubles nodes={nodes} />
        )}
      </div>
    </>
  );
}

export default function Nodes() {
  const nodes = useLiveNodes();
  const { operates } = useRights();
  return (
    <>
      <PageHeader title="Nodes" lede={nodes.data && summary(nodes.data)}>
        {operates && <Drain />}
        {operates && <Resume />}
      </PageHeader>
      <Loaded resource={nodes}>{(all) => <Overview nodes={all} />}</Loaded>
    </>
  );
}
