// The filters that the job list and the history share. They are kept in the address.
import { useWholeList } from "../api";
import { useQuery } from "../frame/router";
import { count } from "../lib/format";
import { useSettled } from "../lib/hooks";
import { SearchBox, Select, Tabs } from "../ui";
import { countOf } from "./job";

/** A tab of the list. With no states, it has all. */
export interface View {
  id: string;
  label: string;
  states?: string[];
}

export function useJobFilters(views: readonly View[]) {
  const [view, setView] = useQuery("view", views[0]?.id);
  const [search, setSearch] = useQuery("search");
  const [whose, setWhose] = useQuery("whose", "mine");
  const [partition, setPartition] = useQuery("partition");
  const [node, setNode] = useQuery("node");
  const [user, setUser] = useQuery("user");
  const partitions = useWholeList("/partitions").data?.items ?? [];
  const query = {
    mine: (whose === "mine" && !user && !node) || undefined,
    state: views.find(({ id }) => id === view)?.states?.join(),
    search: useSettled(search).trim() || undefined,
    partition: partition || undefined,
    node: node || undefined,
    user: user || undefined,
  };

  // Links from other pages may name a user or a node.
  const linked = [user && `${user}'s`, node && `On ${node}`].filter(Boolean).join(", ");
  function chooseWhose(to: string) {
    setNode("");
    setUser("");
    setWhose(to);
  }

  const tabs = (counts?: Record<string, number>) => (
    <Tabs
      label="State"
      value={view}
      onChange={setView}
      tabs={views.map((each) => ({
        ...each,
        count: counts && count(countOf(counts, each.states)),
      }))}
    />
  );
  const controls = (
    <>
      <SearchBox label="Search by name or id" value={search} onChange={setSearch} />
      <Select
        bare
        label="Whose"
        value={linked ? "linked" : whose}
        onChange={chooseWhose}
        choices={[
          ...(linked ? [{ value: "linked", label: linked }] : []),
          { value: "mine", label: "Mine" },
          { value: "all", label: "Everyone's" },
        ]}
      />
      {partitions.length > 1 && (
        <Select
          bare
          label="Partition"
          value={partition}
          onChange={setPartition}
          choices={[{ value: "", label: "All partitions" }, ...partitions.map(({ name }) => name)]}
        />
      )}
    </>
  );
  const isNarrowed = Boolean(query.search || partition || linked || view !== views[0]?.id);
  return { query, tabs, controls, isNarrowed };
}
