import { useEffect, useRef, useState } from "preact/hooks";
import { api, useApi, useLoad, useMe, type Schemas } from "../api";
import { navigate, useQuery } from "../frame/router";
import { jobHref } from "../jobs/job";
import { dateTime, duration, MINUTE, plural, sentence, timeOf } from "../lib/format";
import { useSettled } from "../lib/hooks";
import { firstDraft, keepDraft, submissionOf, type Draft } from "../submit/draft";
import { ResourceFields, ScriptFields } from "../submit/fields";
import { chosenIn, Limits } from "../submit/limits";
import "../submit/submit.css";
import {
  Button,
  Card,
  Empty,
  Facts,
  Loaded,
  Notice,
  PageHeader,
  toast,
  toastWarnings,
  useSubmit,
} from "../ui";

function startOf({ wait_s }: Schemas["JobForecast"]): string {
  if (wait_s === null) return "Not foreseeable";
  return wait_s < MINUTE ? "At once" : `In ${duration(Math.round(wait_s / MINUTE) * MINUTE)}`;
}

function Foreseen({ forecast }: { forecast: Schemas["JobForecast"] }) {
  const { start, wait_s, partition, nodes, cpus, warnings } = forecast;
  const isLater = start && wait_s !== null && wait_s >= MINUTE;
  return (
    <>
      <div>
        <div class="stat-value">{startOf(forecast)}</div>
        {isLater && (
          <p class="muted small">{dateTime(timeOf(start))}, or sooner if other jobs end early</p>
        )}
        {wait_s === null && <p class="muted small">Once it is submitted, its page tells why.</p>}
      </div>
      <Facts facts={{ Partition: partition, Size: cpus && plural(cpus, "CPU"), Nodes: nodes }} />
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {sentence(warning)}
        </Notice>
      ))}
    </>
  );
}

function useForecast(body: Schemas["Submission"]) {
  const typed = JSON.stringify(body);
  const settled = useSettled(typed, 400);
  const asked = JSON.parse(settled) as typeof body;
  const isComplete = Boolean(asked.script ?? asked.path);
  const answer = useLoad(isComplete ? settled : null, (signal) =>
    api.post("/forecasts", { body: asked, signal }),
  );
  return { ...answer, isComplete, isBehind: isComplete && (answer.stale || typed !== settled) };
}

function Forecast({ data, error, isComplete, isBehind }: ReturnType<typeof useForecast>) {
  return (
    <div class="stack" role="status" aria-label="Expected start" aria-busy={isBehind}>
      {error ? <Notice tone="bad">{error.message}</Notice> : data && <Foreseen forecast={data} />}
      {!data && !error && (
        <p class="muted">
          {isComplete ? "Asking the scheduler…" : "Give a script to see when it would start."}
        </p>
      )}
    </div>
  );
}

function Form({ rights, first }: { rights: Schemas["Entitlements"]; first: Draft }) {
  const { user } = useMe();
  const [draft, setDraft] = useState(first);
  useEffect(() => keepDraft(user, draft), [user, draft]);
  const body = submissionOf(draft);
  const forecast = useForecast(body);
  // The script may name a partition, which only the forecast tells.
  const implied = useRef("");
  if (!forecast.isBehind && !draft.partition)
    implied.current = forecast.data?.partition ?? implied.current;
  const chosen = chosenIn(rights, { ...draft, partition: draft.partition || implied.current });
  const { busy, problem, onSubmit } = useSubmit(async () => {
    const { job, warnings } = await api.post("/jobs", { body });
    toast(`Submitted job ${job}`);
    toastWarnings(warnings);
    navigate(jobHref(job));
  });
  const fields = {
    rights,
    draft,
    chosen,
    change: (changes: Partial<Draft>) => setDraft((old) => ({ ...old, ...changes })),
  };
  return (
    <form class="split" onSubmit={onSubmit}>
      <div class="stack">
        <ScriptFields {...fields} />
        <ResourceFields {...fields} />
      </div>
      <div class="stack outlook">
        <Card title="Expected start">
          <Forecast {...forecast} />
          {problem && (
            <Notice tone="bad" title="It was not submitted">
              {problem}
            </Notice>
          )}
          <Button
            submit
            kind="primary"
            label="Submit"
            disabled={busy || !(body.script ?? body.path)}
          />
        </Card>
        <Limits own={rights.limits} chosen={chosen} />
      </div>
    </form>
  );
}

export default function Submit() {
  const { user } = useMe();
  const [like] = useQuery("like");
  const [path] = useQuery("path");
  const rights = useApi("/entitlements");
  const first = useLoad(JSON.stringify([like, path]), () => firstDraft(user, { like, path }));
  return (
    <>
      <PageHeader
        title="Submit a job"
        lede={
          like
            ? `Starting from job ${like}. Check its size: CPUs, memory and GPUs come from the script, unless you give them.`
            : "Slurm, PBS and Grid Engine scripts run as they are, in your login environment."
        }
      />
      <Loaded resource={rights}>
        {(data) =>
          data.may_submit ? (
            <Loaded resource={first}>
              {(draft) => <Form key={draft} rights={data} first={draft} />}
            </Loaded>
          ) : (
            <Empty icon="lock" title="You cannot submit jobs here">
              {data.refusal && sentence(data.refusal)}
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
