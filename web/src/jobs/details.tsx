// The parts of a job's page that need no more than a listing.
import { isCut, useApi, type Events, type Schemas } from "../api";
import { folderHref } from "../files/paths";
import { bytes, count, duration } from "../lib/format";
import {
  Badge,
  Card,
  Code,
  CopyButton,
  Empty,
  Facts,
  Loaded,
  Meter,
  Paged,
  Table,
  usePaging,
} from "../ui";
import {
  ACTIVE_STATES,
  countOf,
  hasEnded,
  JobTable,
  sizeOf,
  StateBadge,
  toneOf,
  useRunSeconds,
} from "./job";

export type JobDetail = Schemas["JobDetail"];

/** Whether an event may concern the job of this name. */
export const concerns = (name: string) => (event: Events["jobs"]) =>
  isCut(event) ||
  event.items.some((each) => [each.job, `${each.id}`, `${each.array_id}`].includes(name));

export function Details({ job, isMine }: { job: JobDetail; isMine: boolean }) {
  const seconds = useRunSeconds(job);
  const limit = job.time_limit_s;
  const folder = job.work_folder;
  return (
    <Card title="Details">
      {job.state === "running" && limit && (
        <Meter
          label="Time"
          value={seconds}
          max={limit}
          detail={`${duration(seconds)} of ${duration(limit)}`}
        />
      )}
      <Facts
        facts={{
          Size: sizeOf(job),
          Nodes: job.nodes,
          Partition: job.partition,
          Account: job.account,
          QOS: job.qos,
          Reservation: job.reservation,
          "Ran for": hasEnded(job) && job.started && duration(job.run_s),
          "Time limit": job.state !== "running" && limit && duration(limit),
          "Exit status": job.exit_status,
          Priority: job.state === "waiting" && count(job.priority),
          "Waits for": job.dependency,
          Attempt: job.attempt > 0 && job.attempt + 1,
          Folder: folder && isMine ? <a href={folderHref(folder)}>{folder}</a> : folder,
          Command: job.command,
          Comment: job.comment,
        }}
      />
    </Card>
  );
}

export function Script({ job }: { job: string }) {
  const script = useApi("/jobs/{job}/script", { path: { job } });
  return (
    <Card
      title="As it was submitted"
      actions={script.data && <CopyButton text={script.data.script} />}
    >
      <Loaded resource={script}>{(data) => <Code>{data.script}</Code>}</Loaded>
    </Card>
  );
}

export function Steps({ steps }: { steps: JobDetail["steps"] }) {
  return (
    <Card flush>
      <Table
        label="Steps"
        rows={steps}
        rowKey={({ step, attempt }) => `${step} ${attempt}`}
        columns={[
          { title: "Step", cell: ({ step }) => step },
          { title: "Name", cell: ({ name }) => <span class="clip">{name}</span> },
          { title: "State", cell: ({ state }) => <StateBadge state={state} /> },
          {
            title: "Nodes",
            wideOnly: true,
            cell: ({ nodes }) => <span class="clip">{nodes}</span>,
          },
          {
            title: "CPU time",
            right: true,
            cell: ({ cpu_s }) => (cpu_s === null ? "–" : duration(cpu_s)),
          },
          {
            title: "Peak memory",
            right: true,
            cell: ({ peak_memory_bytes: peak }) => (peak === null ? "–" : bytes(peak)),
          },
        ]}
        empty={
          <Empty icon="list" title="No steps">
            Each srun of a job is a step.
          </Empty>
        }
      />
    </Card>
  );
}

function TaskList(props: {
  title: string;
  route: "/jobs" | "/history";
  name: string;
  query: object;
}) {
  const { name } = props;
  const paging = usePaging(15);
  const query = { job: name, ...props.query, ...paging.query };
  const tasks = useApi(props.route, { query }, { jobs: concerns(name) });
  return (
    <Card flush title={props.title}>
      <Paged resource={tasks} paging={paging}>
        {(items) => <JobTable jobs={items} columns={["job", "state", "time", "where"]} />}
      </Paged>
    </Card>
  );
}

export function Tasks({ name, job }: { name: string; job: JobDetail }) {
  const active = countOf(job.task_counts, ACTIVE_STATES);
  const ended = countOf(job.task_counts) - active;
  return (
    <>
      {active > 0 && (
        <TaskList
          title={`${count(active)} to finish`}
          route="/jobs"
          name={name}
          query={{ state: "active" }}
        />
      )}
      {ended > 0 && (
        <TaskList
          title={`${count(ended)} ended`}
          route="/history"
          name={name}
          query={{ since: job.submitted }}
        />
      )}
    </>
  );
}

/** An array's tasks by state. */
export function Tally({ counts }: { counts: Record<string, number> }) {
  return (
    <>
      {Object.entries(counts).map(([state, amount]) => (
        <Badge key={state} dot tone={toneOf(state)}>
          {count(amount)} {state}
        </Badge>
      ))}
    </>
  );
}
