// What stands beside the map: the chosen node, or else those that are out of service.
import { useEffect, useRef } from "preact/hooks";
import { isCut, type Schemas, useApi } from "../api";
import { CondoLink, TwoLines } from "../fleet/parts";
import { OpenRepair } from "../fleet/repair-forms";
import { useRights } from "../fleet/roles";
import { withQuery } from "../frame/router";
import { bytes, count, duration, plural, relative, timeOf } from "../lib/format";
import { groupBy, hostList } from "../lib/groups";
import { Button, Card, Empty, Facts, Loaded, Meter, Notice } from "../ui";
import { Drain, Resume, TakeDown } from "./actions";
import { StateLabel, Swatch } from "./legend";
import type { MapNode } from "./nodes";
import { isOutOfService, looks } from "./states";

const MOST_JOBS = 12;
const MOST_TROUBLES = 8;

const concerns = (name: string) => (event: Schemas["NodesEvent"]) =>
  isCut(event) || event.items.some((item) => item.name === name);

function Load({ node }: { node: Schemas["Node"] }) {
  const meter = (label: string, value: number, max: number, format = count) =>
    max > 0 && (
      <Meter {...{ label, value, max }} tone="good" detail={`${format(value)} of ${format(max)}`} />
    );
  return (
    <div class="stack tight">
      {meter("CPUs", node.used_cpus, node.cpus)}
      {meter("Memory", node.used_memory_bytes, node.memory_bytes, bytes)}
      {meter("GPUs", node.used_gpus, node.gpus)}
    </div>
  );
}

function Controls({ node, onDone }: { node: Schemas["Node"]; onDone: () => void }) {
  const { operates, manages } = useRights();
  const isClosed = ["draining", "drained", "down"].includes(node.state);
  if (!operates && (isClosed || !manages(node.condo))) return null;
  const props = { node: node.name, onDone };
  return (
    <div class="row">
      {isClosed ? <Resume {...props} /> : <Drain {...props} />}
      {operates && node.state !== "down" && <TakeDown {...props} />}
      {operates && <OpenRepair {...props} />}
    </div>
  );
}

function Jobs({ node }: { node: string }) {
  const query = { node, state: "running,suspended,stopping", limit: MOST_JOBS };
  const jobs = useApi("/jobs", { query }, { nodes: concerns(node) });
  return (
    <Loaded resource={jobs}>
      {({ items, total }) => (
        <div class="stack tight">
          <h3>{total ? plural(total, "job") : "No jobs"}</h3>
          {items.map((job) => (
            <TwoLines
              key={job.id}
              top={
                <a class="clip" href={`/jobs/${job.job}`}>
                  {job.job} {job.name}
                </a>
              }
              below={`${job.user} · ${plural(job.cpus, "CPU")} · ${duration(job.run_s)}`}
            />
          ))}
          {total > items.length && <p class="muted">And {count(total - items.length)} more.</p>}
        </div>
      )}
    </Loaded>
  );
}

const factsOf = (node: Schemas["Node"]) => ({
  Switch: node.switch,
  Condo: node.condo && <CondoLink name={node.condo} />,
  Guests: node.guest_cpus > 0 && `hold ${plural(node.guest_cpus, "CPU")}`,
  Partitions: node.partitions.join(", "),
  GPUs: [...new Set(node.gpu_types)].join(", "),
  Features: node.features.join(", "),
  Storage: node.filesystems.join(", "),
  System: [node.os, node.kernel].filter(Boolean).join(", "),
});

export function NodeDetails({ name, onClose }: { name: string; onClose: () => void }) {
  const path = { node: name };
  const resource = useApi("/nodes/{node}", { path }, { nodes: concerns(name), maintenance: true });
  const element = useRef<HTMLElement>(null);
  // On a phone it lies below the map.
  useEffect(() => element.current?.scrollIntoView({ block: "nearest" }), [name]);
  const close = <Button small iconOnly kind="quiet" icon="close" label="Close" onClick={onClose} />;
  return (
    <aside ref={element} aria-label={`Node ${name}`}>
      <Card title={name} actions={close}>
        <Loaded resource={resource}>
          {(node) => (
            <>
              <StateLabel state={node.state} />
              {node.reason && (
                <Notice tone={looks[node.state].tone === "bad" ? "bad" : "warn"}>
                  <TwoLines
                    top={node.reason}
                    below={node.reason_since && relative(timeOf(node.reason_since))}
                  />
                </Notice>
              )}
              <Controls node={node} onDone={resource.reload} />
              <Load node={node} />
              <Facts facts={factsOf(node)} />
              <Jobs node={name} />
            </>
          )}
        </Loaded>
      </Card>
    </aside>
  );
}

export function Troubles({ nodes }: { nodes: MapNode[] }) {
  const out = nodes.filter(({ state }) => isOutOfService(state));
  const groups = [...groupBy(out, ({ state, reason }) => `${state} ${reason}`).values()];
  groups.sort((a, b) => b.length - a.length);
  return (
    <Card title="Out of service">
      {groups.length === 0 && (
        <Empty icon="done" tone="good" title="All is well">
          No node is drained, silent or down.
        </Empty>
      )}
      {groups.slice(0, MOST_TROUBLES).map((alike) => {
        const { name, state, reason } = alike[0] as MapNode;
        const query = alike.length === 1 ? { node: name } : { state, search: reason };
        return (
          <div key={state + reason} class="trouble">
            <Swatch state={state} />
            <TwoLines
              top={
                <a class="clip" href={withQuery("/nodes", query)}>
                  {hostList(alike.map((node) => node.name))}
                </a>
              }
              below={[looks[state].label, reason].filter(Boolean).join(": ")}
            />
            <span class="muted">{alike.length > 1 && count(alike.length)}</span>
          </div>
        );
      })}
      {groups.length > MOST_TROUBLES && (
        <a href={withQuery("/nodes", { view: "list", state: "draining,drained,silent,down" })}>
          List all {plural(out.length, "node")}
        </a>
      )}
    </Card>
  );
}
