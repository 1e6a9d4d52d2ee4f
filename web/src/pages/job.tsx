import { useState } from "preact/hooks";
import { hasRole, useApi, useMe } from "../api";
import { useQuery, withQuery } from "../frame/router";
import { JobActions, type Action } from "../jobs/actions";
import { ChangeJob } from "../jobs/change";
import { concerns, Details, Script, Steps, Tally, Tasks, type JobDetail } from "../jobs/details";
import { ACTIVE_STATES, countOf, hasEnded, jobHref, StateBadge, toneOf } from "../jobs/job";
import { Output } from "../jobs/output";
import { Plots } from "../jobs/plots";
import { Efficiency, Timeline, WhyItWaits } from "../jobs/why";
import { dateTime, timeOf } from "../lib/format";
import { useInterval } from "../lib/hooks";
import { Button, Card, Empty, Failure, Loaded, Loading, Notice, PageHeader, Tabs } from "../ui";

/** The reasons for a wait change without an event. */
const STORY_REFRESH_S = 60;

const isWholeArray = (name: string, job: JobDetail) => name === `${job.array_id}`;

function actionsFor(name: string, job: JobDetail): Action[] {
  if (isWholeArray(name, job)) {
    const waiting: Action[] = job.task_counts.waiting ? ["hold", "release"] : [];
    return countOf(job.task_counts, ACTIVE_STATES) > 0 ? [...waiting, "cancel"] : [];
  }
  if (job.state === "waiting") return [job.held ? "release" : "hold", "cancel"];
  if (hasEnded(job)) return [];
  return job.interactive ? ["cancel"] : ["requeue", "cancel"];
}

function Story({ name, job, onChanged }: { name: string; job: JobDetail; onChanged?: () => void }) {
  const story = useApi("/jobs/{job}/why", { path: { job: name } }, { jobs: concerns(name) });
  useInterval(job.state === "waiting" ? STORY_REFRESH_S : null, story.reload);
  return (
    <Loaded resource={story}>
      {(data) =>
        job.state === "waiting" ? (
          <WhyItWaits story={data} onChanged={onChanged} />
        ) : (
          <Notice tone={toneOf(job.state)}>{data.text}</Notice>
        )
      }
    </Loaded>
  );
}

function Contents({ name, job, isMine }: { name: string; job: JobDetail; isMine: boolean }) {
  const tabs = [
    isWholeArray(name, job) ? { id: "tasks", label: "Tasks" } : { id: "stdout", label: "Output" },
    ...(job.error && job.error !== job.output && !isWholeArray(name, job)
      ? [{ id: "stderr", label: "Errors" }]
      : []),
    ...(isMine && !job.interactive ? [{ id: "script", label: "Script" }] : []),
    ...(job.steps.length > 0 ? [{ id: "steps", label: "Steps", count: job.steps.length }] : []),
  ];
  const [chosen, setTab] = useQuery("tab");
  const tab = (tabs.find(({ id }) => id === chosen) ?? tabs[0])?.id ?? "";
  const isOutput = tab === "stdout" || tab === "stderr";
  return (
    <>
      <Tabs label="Contents" tabs={tabs} value={tab} onChange={setTab} />
      {tab === "tasks" && <Tasks name={name} job={job} />}
      {tab === "script" && <Script job={name} />}
      {tab === "steps" && <Steps steps={job.steps} />}
      {isOutput && isMine && (
        <Output
          key={`${tab} ${job.attempt}`}
          job={name}
          stream={tab}
          isWaiting={job.state === "waiting"}
        />
      )}
      {isOutput && !isMine && (
        <Card>
          <Empty icon="lock" title={`This job is ${job.user}'s`}>
            Its output and script are not shown to other users.
          </Empty>
        </Card>
      )}
    </>
  );
}

function Lede({ name, job }: { name: string; job: JobDetail }) {
  return (
    <>
      Job {name}
      {job.array_id !== null && !isWholeArray(name, job) && (
        <>
          {" "}
          of <a href={jobHref(job.array_id)}>array {job.array_id}</a>
        </>
      )}
      , submitted by {job.user}
      {job.submitted && ` on ${dateTime(timeOf(job.submitted))}`}
    </>
  );
}

export default function JobPage({ job: name }: { job: string }) {
  const me = useMe();
  const {
    data: job,
    error,
    reload,
  } = useApi("/jobs/{job}", { path: { job: name } }, { jobs: concerns(name) });
  const [changes, setChanges] = useState(0);
  const [changing, setChanging] = useState(false);
  const back = { href: "/jobs", label: "Jobs" };
  if (!job) {
    return (
      <>
        <PageHeader title={`Job ${name}`} back={back} />
        {error ? <Failure error={error} retry={reload} /> : <Loading />}
      </>
    );
  }

  const isMine = job.user === me.user;
  const isArray = isWholeArray(name, job);
  const mayLook = isMine || hasRole(me, "operator");
  const actions = mayLook || hasRole(me, "coordinator") ? actionsFor(name, job) : [];
  const needsStory =
    job.state === "waiting" || (!isArray && !["running", "completed"].includes(job.state));
  function refresh() {
    setChanges(changes + 1);
    reload();
  }
  return (
    <>
      <PageHeader
        title={job.name}
        back={back}
        badge={isArray ? <Tally counts={job.task_counts} /> : <StateBadge state={job.state} />}
        lede={<Lede name={name} job={job} />}
      >
        {isMine && !job.interactive && (
          <Button icon="copy" label="Submit another" href={withQuery("/submit", { like: name })} />
        )}
        {actions.length > 0 && (
          <Button icon="edit" label="Change" onClick={() => setChanging(true)} />
        )}
        <JobActions
          actions={actions}
          choice={{ job: name }}
          what={`job ${name}`}
          onDone={refresh}
        />
      </PageHeader>
      <div class="split">
        <div class="stack">
          {needsStory && (
            <Story
              key={`story ${job.state} ${changes}`}
              name={name}
              job={job}
              onChanged={actions.length > 0 ? refresh : undefined}
            />
          )}
          <Contents name={name} job={job} isMine={isMine} />
          {job.efficiency && !isArray && <Efficiency efficiency={job.efficiency} />}
          {mayLook && !isArray && job.started && job.state !== "waiting" && (
            <Plots key={`plots ${job.state}`} job={name} />
          )}
        </div>
        <div class="stack">
          <Details job={job} isMine={isMine} />
          {job.timeline.length > 0 && <Timeline events={job.timeline} />}
        </div>
      </div>
      {changing && (
        <ChangeJob
          name={name}
          job={job}
          onClose={() => {
            setChanging(false);
            refresh();
          }}
        />
      )}
    </>
  );
}
