// What the pages of interactive apps share.
import { useState } from "preact/hooks";
import { api, isCut, useApi, useMe, type Schemas, type Triggers } from "../api";
import { duration, mebibytes, plural, sentence, words } from "../lib/format";
import { useNow } from "../lib/hooks";
import { Badge, Button, Dialog, Icon, type IconName, type Tone } from "../ui";
import "./apps.css";

export type Session = Schemas["AppSession"];

export const kindIcon: Record<Schemas["AppKind"], IconName> = { web: "book", desktop: "desktop" };

/** An app that becomes ready changes its job, so these are all the news there is. */
export function useOwnJobChanges(): Triggers {
  const { user } = useMe();
  return {
    jobs: (event) => isCut(event) || event.items.some((job) => job.user === user),
  };
}

const tones: Record<Session["phase"], Tone> = {
  waiting: "warn",
  starting: "info",
  ready: "good",
  suspended: "warn",
  ended: "neutral",
};

export function PhaseBadge({ session: { phase, problem, job } }: { session: Session }) {
  const failed = problem !== null || job.state === "failed" || job.state === "out of memory";
  const ending = job.state === "cancelled" ? "stopped" : job.state;
  return (
    <Badge dot tone={failed ? "bad" : tones[phase]}>
      {words(problem ? "failed" : phase === "ended" ? ending : phase)}
    </Badge>
  );
}

/** Counts down from when the job was fetched, so the browser's clock may be wrong. */
export function TimeLeft({ job }: { job: Schemas["Job"] }) {
  const time = useNow(job.state === "running" ? 10 : null);
  const [fetched, setFetched] = useState({ job, time });
  if (fetched.job !== job) setFetched({ job, time });
  if (job.time_limit_s === null) return <>No time limit</>;
  const left = job.time_limit_s - job.run_s - (fetched.job === job ? time - fetched.time : 0);
  return <>{left < 60 ? "Under a minute" : duration(Math.ceil(left / 60) * 60)} left</>;
}

function WhyItWaits({ job }: { job: Schemas["Job"] }) {
  const story = useApi("/jobs/{job}/why", { path: { job: job.job } }, useOwnJobChanges()).data;
  const said = [story?.reasons?.[0]?.text ?? job.note, story?.start?.text];
  return <>{said.flatMap((text) => (text ? sentence(text) : [])).join(" ")}</>;
}

/** In words, what the session is doing or what became of it. */
function Progress({ session: { phase, problem, job, title } }: { session: Session }) {
  if (problem) return <>{sentence(problem)}</>;
  if (phase === "waiting") return <WhyItWaits job={job} />;
  if (phase === "starting") return <>{`${title} is starting on ${job.nodes}.`}</>;
  if (phase === "suspended") return <>It will go on when its job is resumed.</>;
  if (phase === "ready") return <TimeLeft job={job} />;
  return <>{job.started ? `It ran for ${duration(job.run_s)}.` : "It never started."}</>;
}

export function StopButton({ session, onDone }: { session: Session; onDone: () => void }) {
  const [asking, setAsking] = useState(false);
  async function stop() {
    await api.post("/jobs/{job}/cancel", { path: { job: session.job.job } });
    onDone();
  }
  return (
    <>
      <Button icon="stop" label="Stop" onClick={() => setAsking(true)} />
      {asking && (
        <Dialog
          title={`Stop ${session.title}?`}
          closeLabel="Keep it"
          action={{ label: "Stop the session", run: stop, danger: true }}
          onClose={() => setAsking(false)}
        >
          <p>This cancels job {session.job.job}. Work that you have not saved is lost.</p>
        </Dialog>
      )}
    </>
  );
}

export function SessionRow({ session, onChange }: { session: Session; onChange: () => void }) {
  const { job, phase } = session;
  const facts = [
    job.nodes ?? job.partition,
    plural(job.cpus, "CPU"),
    job.memory_bytes && mebibytes(job.memory_bytes / 2 ** 20),
    job.gpus > 0 && plural(job.gpus, "GPU"),
  ];
  return (
    <div class="app-session">
      <span class="app-icon wide-only">
        <Icon name={kindIcon[session.kind]} />
      </span>
      <div class="app-session-text">
        <div class="row">
          <h3 class="wrap">{session.title}</h3>
          <PhaseBadge session={session} />
        </div>
        <div class="wrap">
          <Progress session={session} />
        </div>
        <div class="muted small">
          <a href={`/jobs/${job.job}`}>Job {job.job}</a> · {facts.filter(Boolean).join(" · ")}
        </div>
      </div>
      <div class="row">
        {phase === "ready" && (
          <Button
            kind="primary"
            icon={session.kind === "web" ? "external" : "desktop"}
            label="Open"
            href={`/apps/sessions/${job.id}`}
            newTab={session.kind === "web"}
          />
        )}
        {phase === "ended" ? (
          <Button icon="report" label="See its output" href={`/jobs/${job.job}`} />
        ) : (
          <StopButton session={session} onDone={onChange} />
        )}
      </div>
    </div>
  );
}
