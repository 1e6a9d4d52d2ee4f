import { useMemo, useRef, useState } from "preact/hooks";
import { api, isCut, type Resource, type Schemas, useEvent, useLoad } from "../api";
import { type MapNode, nodesOf, withUpdates } from "./nodes";

type Updates = Map<string, Schemas["NodeUpdate"]>;

/**
 * Every node, as it is now. A fetch may answer with what was true before an event that came while
 * it ran, so those events are laid over it too. Each holds a node's whole state.
 */
export function useLiveNodes(): Resource<MapNode[]> {
  const sinceLatestFetch = useRef<Updates>(new Map());
  const [events, setEvents] = useState(0);
  const fetched = useLoad(
    "node-map",
    async (signal) => {
      const updates: Updates = (sinceLatestFetch.current = new Map());
      return { updates, nodes: nodesOf(await api.get("/node-map", { signal })) };
    },
    { nodes: isCut, maintenance: true },
  );
  const { data } = fetched;
  useEvent("nodes", ({ items }) => {
    for (const updates of [sinceLatestFetch.current, data?.updates])
      for (const item of items) updates?.set(item.name, item);
    setEvents((seen) => seen + 1);
  });
  const { nodes } = useMemo(
    () => ({ events, nodes: data && withUpdates(data.nodes, data.updates) }),
    [data, events],
  );
  return { ...fetched, data: nodes };
}
