// What has been typed into the submit form, and the submission that it stands for.
import { api, type Schemas } from "../api";
import { parentOf } from "../files/paths";
import { DAY, HOUR, MINUTE } from "../lib/format";

export const TIME_UNITS: Record<string, number> = { minutes: MINUTE, hours: HOUR, days: DAY };

const BLANK = {
  source: "script",
  script: '#!/bin/bash\n\necho "Hello from $(hostname)"\n',
  path: "",
  folder: "",
  name: "",
  partition: "",
  account: "",
  qos: "",
  time: "",
  timeUnit: "hours",
  cpus: "",
  memory: "",
  gpus: "",
  gpuType: "",
  nodes: "",
  tasks: "",
  array: "",
  after: "",
  features: "",
  reservation: "",
  output: "",
};

export type Draft = typeof BLANK;

// A draft lasts as long as the tab, so that a look at another page loses nothing.
const keyOf = (user: string) => `drover-draft-${user}`;

export function keepDraft(user: string, draft: Draft) {
  try {
    sessionStorage.setItem(keyOf(user), JSON.stringify(draft));
  } catch {
    // A script of several megabytes does not fit, and an older draft would mislead.
    sessionStorage.removeItem(keyOf(user));
  }
}

async function draftLike(name: string): Promise<Draft> {
  const path = { job: name };
  const job = await api.get("/jobs/{job}", { path });
  // A script is kept only while its job is listed. After that, there is the file that it was in.
  const script = await api.get("/jobs/{job}/script", { path }).catch(() => null);
  const limit = job.time_limit_s;
  const inHours = limit !== null && limit % HOUR === 0;
  return {
    ...BLANK,
    ...(script ?? { source: "path", path: job.command ?? "" }),
    folder: job.work_folder ?? "",
    name: job.name,
    partition: job.partition ?? "",
    account: job.account ?? "",
    time: limit === null ? "" : `${Math.ceil(limit / (inHours ? HOUR : MINUTE))}`,
    timeUnit: inHours ? "hours" : "minutes",
  };
}

export async function firstDraft(
  user: string,
  from: { like: string; path: string },
): Promise<Draft> {
  if (from.like) return draftLike(from.like);
  if (from.path) return { ...BLANK, source: "path", path: from.path, folder: parentOf(from.path) };
  return { ...BLANK, ...JSON.parse(sessionStorage.getItem(keyOf(user)) ?? "{}") };
}

/** A field that is left empty is not sent, so the script's own directive or the default holds. */
export function submissionOf(draft: Draft): Schemas["Submission"] {
  const text = (value: string) => value.trim() || undefined;
  const number = (value: string, unit = 1) => (value ? Math.ceil(Number(value) * unit) : undefined);
  return {
    ...(draft.source === "path"
      ? { path: text(draft.path) }
      : { script: text(draft.script) && draft.script }),
    folder: text(draft.folder),
    name: text(draft.name),
    partition: text(draft.partition),
    account: text(draft.account),
    qos: text(draft.qos),
    time_limit_s: number(draft.time, TIME_UNITS[draft.timeUnit]),
    cpus: number(draft.cpus),
    memory_mib: number(draft.memory, 1024),
    gpus: number(draft.gpus) ? [draft.gpuType, draft.gpus].filter(Boolean).join(":") : undefined,
    nodes: number(draft.nodes),
    tasks: number(draft.tasks),
    array: text(draft.array),
    after: text(draft.after)
      ?.split(/[\s,]+/)
      .filter(Boolean),
    features: text(draft.features),
    reservation: text(draft.reservation),
    output: text(draft.output),
  };
}
