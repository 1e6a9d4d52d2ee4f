import { type Events, useApi, useMe, useWholeList } from "../api";
import { MaintenanceAlerts, PurgeAlerts } from "../home/alerts";
import { ClusterCard, QuotaCard, ShareCard } from "../home/cards";
import "../home/home.css";
import { NoticesCard } from "../home/notices";
import { countOf, FAILED_STATES, JobTable } from "../jobs/job";
import { count } from "../lib/format";
import { Button, Card, Empty, Loaded, PageHeader, Stat } from "../ui";

const SHOWN_JOBS = 8;

function Tally({ counts }: { counts?: Record<string, number> }) {
  const figure = (states: string[]) => (counts ? count(countOf(counts, states)) : "–");
  const anyFailed = counts && countOf(counts, FAILED_STATES) > 0;
  return (
    <div class="grid narrow">
      <Stat label="Running" value={figure(["running"])} href="/jobs?view=running" />
      <Stat label="Waiting" value={figure(["waiting"])} href="/jobs?view=waiting" />
      <Stat
        label="Completed in 24 hours"
        value={figure(["completed"])}
        href="/history?view=completed&since=1d"
      />
      <Stat
        label="Failed in 24 hours"
        value={figure(FAILED_STATES)}
        tone={anyFailed ? "bad" : undefined}
        href="/history?view=failed&since=1d"
      />
    </div>
  );
}

export default function Home() {
  const me = useMe();
  const isMine = ({ items }: Events["jobs"]) => items.some(({ user }) => user === me.user);
  const active = useApi(
    "/jobs",
    { query: { mine: true, state: "active", limit: SHOWN_JOBS } },
    { jobs: isMine },
  );
  const ended = useApi(
    "/history",
    { query: { mine: true, state: "ended", since: "1d", limit: SHOWN_JOBS } },
    { jobs: ({ items }) => items.some(({ user, ended }) => ended && user === me.user) },
  );
  const status = useApi("/status", {}, { nodes: true, maintenance: true }).data;
  const filesystems = useWholeList("/filesystems").data?.items ?? [];
  const { running = 0, waiting = 0 } = active.data?.counts ?? {};
  // Those that have just ended fill whatever room the others leave.
  const room = SHOWN_JOBS - (active.data?.items.length ?? 0);
  return (
    <>
      <PageHeader
        title={`Hello, ${me.user}`}
        lede={`Here is how your work stands on ${me.cluster}.`}
      >
        <Button icon="terminal" label="Open a terminal" href="/terminal" />
        <Button kind="primary" icon="plus" label="Submit a job" href="/submit" />
      </PageHeader>
      {status && <MaintenanceAlerts status={status} />}
      {filesystems.some((each) => each.purge_after_s !== null) && <PurgeAlerts />}
      <Tally counts={active.data && ended.data && { ...ended.data.counts, running, waiting }} />
      <div class="split">
        <div class="stack">
          <Card
            flush
            title="Your jobs"
            actions={<Button small kind="quiet" label="All jobs" href="/jobs" />}
          >
            <Loaded resource={active}>
              {({ items }) => (
                <JobTable
                  jobs={[
                    ...items,
                    ...(ended.data?.items ?? [])
                      .filter(({ id }) => !items.some((job) => job.id === id))
                      .slice(0, room),
                  ]}
                  columns={["job", "state", "time", "where"]}
                  empty={
                    <Empty
                      icon="list"
                      title="No jobs today"
                      actions={<Button label="Write a script" href="/submit" />}
                    >
                      Submit one here, or with sbatch or qsub in a shell. It appears at once.
                    </Empty>
                  }
                />
              )}
            </Loaded>
          </Card>
          <NoticesCard />
        </div>
        <div class="stack">
          {filesystems.some((each) => each.quota !== null) && <QuotaCard />}
          <ShareCard />
          {status && <ClusterCard status={status} />}
        </div>
      </div>
    </>
  );
}
