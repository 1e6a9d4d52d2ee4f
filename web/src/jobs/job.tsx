// A job as every page shows it: its address, its state, and a table of several.
import type { ComponentChildren } from "preact";
import type { Schemas } from "../api";
import { bytes, dateTime, duration, plural, timeOf, words } from "../lib/format";
import { useNow } from "../lib/hooks";
import { Badge, Table, type Column, type Selection, type Tone } from "../ui";
import "./jobs.css";

export type Job = Schemas["Job"];

const tones: Record<Job["state"], Tone> = {
  waiting: "warn",
  running: "good",
  suspended: "warn",
  stopping: "neutral",
  completed: "info",
  failed: "bad",
  cancelled: "neutral",
  "timed out": "bad",
  "node lost": "bad",
  "too late": "bad",
  requeued: "neutral",
  "out of memory": "bad",
  preempted: "neutral",
};

export const ACTIVE_STATES = ["waiting", "running", "suspended", "stopping"];
export const FAILED_STATES = Object.entries(tones)
  .filter(([, tone]) => tone === "bad")
  .map(([state]) => state);

export const hasEnded = (job: Job) => !ACTIVE_STATES.includes(job.state);
export const toneOf = (state: string) => tones[state as Job["state"]] ?? "neutral";

export const countOf = (counts: Record<string, number>, states = Object.keys(counts)) =>
  states.reduce((sum, state) => sum + (counts[state] ?? 0), 0);

/** The waiting tasks of an array, such as 12_[4-9], lead to the whole array. */
export const jobHref = (job: string | number) =>
  `/jobs/${encodeURIComponent(`${job}`.replace(/_\[.*/, ""))}`;

export function StateBadge({ state }: { state: string }) {
  return (
    <Badge dot tone={toneOf(state)}>
      {words(state)}
    </Badge>
  );
}

export const sizeOf = (job: Job) =>
  [
    job.node_count > 1 && plural(job.node_count, "node"),
    plural(job.cpus, "CPU"),
    job.gpus > 0 && plural(job.gpus, "GPU"),
    job.memory_bytes && bytes(job.memory_bytes),
  ]
    .filter(Boolean)
    .join(" · ");

/** When each answer was first drawn, so that a running job's time goes on from the server's. */
const firstSeen = new WeakMap<Job, number>();

export function useRunSeconds(job: Job): number {
  const running = job.state === "running";
  const time = useNow(running ? (job.run_s < 3600 ? 1 : 30) : null);
  if (!firstSeen.has(job)) firstSeen.set(job, time);
  return job.run_s + (running ? Math.floor(time - (firstSeen.get(job) ?? time)) : 0);
}

function RunTime({ job }: { job: Job }) {
  const seconds = useRunSeconds(job);
  return (
    <span class="nowrap">
      {job.started && job.state !== "waiting" ? duration(seconds) : "–"}
      {job.time_limit_s && !hasEnded(job) && (
        <span class="muted"> / {duration(job.time_limit_s)}</span>
      )}
    </span>
  );
}

const remark = (job: Job) =>
  (job.state === "waiting" || toneOf(job.state) === "bad" ? job.note : null) ?? job.nodes;

const columns = {
  job: {
    title: "Job",
    cell: (job) => (
      <a class="job-link" href={jobHref(job.job)} title={job.name}>
        <span class="clip">{job.name}</span> <span class="clip muted small">{job.job}</span>
      </a>
    ),
  },
  state: { title: "State", cell: (job) => <StateBadge state={job.state} /> },
  user: { title: "User", wideOnly: true, cell: (job) => job.user },
  partition: { title: "Partition", wideOnly: true, cell: (job) => job.partition },
  size: { title: "Size", wideOnly: true, cell: (job) => <span class="nowrap">{sizeOf(job)}</span> },
  time: { title: "Time", wideOnly: true, cell: (job) => <RunTime job={job} /> },
  ended: {
    title: "Ended",
    wideOnly: true,
    cell: (job) => <span class="nowrap">{job.ended ? dateTime(timeOf(job.ended)) : "–"}</span>,
  },
  where: {
    title: "Where, or why",
    wideOnly: true,
    cell: (job) => (
      <span class="clip muted" title={remark(job) ?? undefined}>
        {remark(job)}
      </span>
    ),
  },
} satisfies Record<string, Column<Job>>;

export type JobColumn = keyof typeof columns;

export function JobTable(props: {
  jobs: readonly Job[];
  columns: readonly JobColumn[];
  empty?: ComponentChildren;
  selection?: Selection;
}) {
  return (
    <Table
      label="Jobs"
      rows={props.jobs}
      // History has a row for each attempt, and cannot be selected from.
      rowKey={(job) => (props.selection ? job.job : `${job.job} ${job.attempt}`)}
      columns={props.columns.map((name) => columns[name])}
      empty={props.empty}
      selection={props.selection}
    />
  );
}
