// The map's nodes: from the columns that the API gives, to groups of those that match a filter.
import type { Schemas } from "../api/client";
import { groupBy } from "../lib/groups";
import type { NodeState } from "./states";

export interface MapNode {
  name: string;
  state: NodeState;
  reason: string;
  switch: string;
  condo: string;
  cpus: number;
  usedCpus: number;
  gpus: number;
  usedGpus: number;
  jobs: number;
}

export interface Group {
  title: string;
  nodes: MapNode[];
}

export type Grouping = "switch" | "condo";

export function nodesOf(map: Schemas["NodeMap"]): MapNode[] {
  const reasons = new Map(Object.entries(map.reasons));
  return map.name.map((name, at) => ({
    name,
    state: map.states[map.state[at] ?? -1] ?? "silent",
    reason: reasons.get(name) ?? "",
    switch: map.switches[map.switch[at] ?? -1]?.name ?? "",
    condo: map.condos[map.condo[at] ?? -1] ?? "",
    cpus: map.cpus[at] ?? 0,
    usedCpus: map.used_cpus[at] ?? 0,
    gpus: map.gpus[at] ?? 0,
    usedGpus: map.used_gpus[at] ?? 0,
    jobs: map.jobs[at] ?? 0,
  }));
}

export function withUpdates(nodes: MapNode[], byName: Map<string, Schemas["NodeUpdate"]>) {
  return nodes.map((node): MapNode => {
    const update = byName.get(node.name);
    if (!update) return node;
    const { state, reason, jobs, used_cpus: usedCpus, used_gpus: usedGpus } = update;
    return { ...node, state, reason: reason ?? "", jobs, usedCpus, usedGpus };
  });
}

/** Those with every word of the search in their name, switch, condo or reason. */
export function search(nodes: MapNode[], text: string): MapNode[] {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return nodes;
  return nodes.filter((node) => {
    const known = `${node.name} ${node.switch} ${node.condo} ${node.reason}`.toLowerCase();
    return words.every((word) => known.includes(word));
  });
}

export function groupsOf(nodes: MapNode[], grouping: Grouping): Group[] {
  const groups = [...groupBy(nodes, (node) => node[grouping])];
  const rest = grouping === "condo" ? "The site's own" : groups.length > 1 ? "No switch" : "Nodes";
  return groups
    .sort(([a], [b]) => Number(a === "") - Number(b === ""))
    .map(([title, members]) => ({ title: title || rest, nodes: members }));
}
