import { useLayoutEffect, useState } from "preact/hooks";
import { useApi, useMe } from "../api";
import { useQuery } from "../frame/router";
import { JobActions, type Choice } from "../jobs/actions";
import { useJobFilters } from "../jobs/filters";
import { ACTIVE_STATES, FAILED_STATES } from "../jobs/job";
import { JobList } from "../jobs/list";
import { count, plural } from "../lib/format";
import { Button, Empty, PageHeader, Select, usePaging } from "../ui";

const VIEWS = [
  { id: "all", label: "All" },
  { id: "running", label: "Running", states: ACTIVE_STATES.filter((state) => state !== "waiting") },
  { id: "waiting", label: "Waiting", states: ["waiting"] },
  {
    id: "ended",
    label: "Just ended",
    states: ["completed", "cancelled", "preempted", ...FAILED_STATES],
  },
];

const SORTS = [
  { value: "id", label: "Newest first", order: "desc" },
  { value: "priority", label: "Highest priority", order: "desc" },
  { value: "started", label: "Longest running", order: "asc" },
  { value: "cpus", label: "Largest first", order: "desc" },
  { value: "name", label: "By name", order: "asc" },
] as const;

function Chosen(props: { jobs: string[]; filter: Choice; total: number; onDone: () => void }) {
  const [everything, setEverything] = useState(false);
  const amount = everything ? props.total : props.jobs.length;
  // An array's throttle is shown after its tasks, and is no part of their name.
  const job = props.jobs.map((name) => name.replace(/%\d+]$/, "]")).join();
  return (
    <div class="selection-bar row" role="region" aria-label="Selected jobs">
      <strong>{count(amount)} selected</strong>
      {amount < props.total && (
        <Button
          small
          kind="quiet"
          label={`Select all ${count(props.total)}`}
          onClick={() => setEverything(true)}
        />
      )}
      <span class="grow" />
      <JobActions
        small
        actions={["hold", "release", "requeue", "cancel"]}
        choice={everything ? { ...props.filter, state: props.filter.state ?? "active" } : { job }}
        what={everything ? "all the jobs that match" : plural(amount, "job")}
        onDone={props.onDone}
      />
    </div>
  );
}

function NoJobs({ isNarrowed }: { isNarrowed: boolean }) {
  const history = <Button label="See the history" href="/history" />;
  return isNarrowed ? (
    <Empty icon="search" title="No job matches" actions={history}>
      Try fewer filters. A job moves to the history five minutes after it ends.
    </Empty>
  ) : (
    <Empty icon="list" title="Nothing is waiting or running" actions={history}>
      Jobs appear here the moment they are submitted, from this portal or from a shell.
    </Empty>
  );
}

export default function Jobs() {
  const me = useMe();
  const filters = useJobFilters(VIEWS);
  const { query: filter, isNarrowed } = filters;
  const [sortName, setSort] = useQuery("sort", "id");
  const { value: sort, order } = SORTS.find(({ value }) => value === sortName) ?? SORTS[0];
  const paging = usePaging(50, [filter, sort]);
  const query = { ...filter, ...paging.query, sort, order };
  const jobs = useApi(
    "/jobs",
    { query },
    { jobs: ({ items }) => !filter.mine || items.some(({ user }) => user === me.user) },
  );

  const [keys, setKeys] = useState(new Set<string>());
  const queryText = JSON.stringify(query);
  useLayoutEffect(() => setKeys(new Set()), [queryText]);
  const chosen = (jobs.data?.items ?? []).map(({ job }) => job).filter((job) => keys.has(job));
  function finish() {
    setKeys(new Set());
    jobs.reload();
  }

  return (
    <>
      <PageHeader title="Jobs" lede="What waits and runs, as it changes.">
        <Button kind="primary" icon="plus" label="Submit a job" href="/submit" />
      </PageHeader>
      <JobList
        {...{ jobs, paging, filters }}
        columns={[
          "job",
          "state",
          ...(filter.mine ? [] : (["user"] as const)),
          "partition",
          "size",
          "time",
          "where",
        ]}
        selection={{ keys, onChange: setKeys }}
        empty={<NoJobs isNarrowed={isNarrowed} />}
      >
        <Select bare label="Order" value={sort} onChange={setSort} choices={SORTS} />
      </JobList>
      {chosen.length > 0 && (
        <Chosen
          key={[...keys].join()}
          jobs={chosen}
          filter={filter}
          total={jobs.data?.total ?? 0}
          onDone={finish}
        />
      )}
    </>
  );
}
