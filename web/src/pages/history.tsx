import { useApi, useMe } from "../api";
import { useQuery } from "../frame/router";
import { useJobFilters } from "../jobs/filters";
import { FAILED_STATES } from "../jobs/job";
import { JobList } from "../jobs/list";
import { Empty, PageHeader, Select, usePaging } from "../ui";

const STOPPED_STATES = ["cancelled", "preempted", "requeued"];
const VIEWS = [
  { id: "all", label: "All", states: ["completed", ...FAILED_STATES, ...STOPPED_STATES] },
  { id: "completed", label: "Completed", states: ["completed"] },
  { id: "failed", label: "Failed", states: FAILED_STATES },
  { id: "stopped", label: "Stopped", states: STOPPED_STATES },
];

const PERIODS = [
  { value: "1d", label: "Last 24 hours" },
  { value: "7d", label: "Last 7 days" },
  { value: "30d", label: "Last 30 days" },
  { value: "365d", label: "Last year" },
];

export default function History() {
  const me = useMe();
  const filters = useJobFilters(VIEWS);
  const { query: filter, isNarrowed } = filters;
  const [since, setSince] = useQuery("since", "7d");
  const paging = usePaging(50, [filter, since]);
  const jobs = useApi(
    "/history",
    { query: { ...filter, since, ...paging.query } },
    { jobs: ({ items }) => items.some(({ user, ended }) => ended && user === me.user) },
  );
  return (
    <>
      <PageHeader title="History" lede="Jobs that have ended, newest first." />
      <JobList
        {...{ jobs, paging, filters }}
        columns={[
          "job",
          "state",
          filter.mine ? "partition" : "user",
          "size",
          "time",
          "ended",
          "where",
        ]}
        empty={
          <Empty icon="history" title={isNarrowed ? "No job matches" : "No job has ended"}>
            Try a longer period{isNarrowed && ", or fewer filters"}.
          </Empty>
        }
      >
        <Select bare label="Period" value={since} onChange={setSince} choices={PERIODS} />
      </JobList>
    </>
  );
}
