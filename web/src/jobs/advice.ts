// Advice comes as commands for a shell. This makes the same changes through the API.
import { api, type Schemas } from "../api";
import { sentence } from "../lib/format";
import { toast, toastWarnings } from "../ui";

/** Throws if the job was not changed, and shows any warnings. */
export function checkChange({ failures: [failure], warnings }: Schemas["JobsChanged"]) {
  if (failure) throw new Error(sentence(failure.message));
  toastWarnings(warnings);
}

function callFor(command: string) {
  const [program, verb, ...words] = (command.match(/(?:'[^']*'|[^\s'])+/g) ?? []).map((word) =>
    word.replaceAll("'", ""),
  );
  if (program !== "scontrol" || command.includes("\\")) return undefined;
  const [first = ""] = words;
  if (verb === "release")
    return () => api.post("/jobs/{job}/release", { path: { job: first }, body: {} });
  const pairs = words.map((word) => word.split(/=(.*)/s, 2) as [string, string]);
  const { JobId: job, ...settings } = Object.fromEntries(pairs);
  if (verb === "update" && job)
    return () => api.patch("/jobs/{job}", { path: { job }, body: { settings } });
}

/** A function that follows the advice, unless it has a command that is for the reader to run. */
export function follower(commands: readonly string[]) {
  const calls = commands.flatMap((command) => callFor(command) ?? []);
  if (calls.length < commands.length) return undefined;
  return async () => {
    for (const call of calls) checkChange(await call());
    toast("The job was changed");
  };
}
