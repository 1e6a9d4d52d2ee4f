import { api, type Params, type Schemas } from "../api";
import { timeOf, words } from "../lib/format";
import { Action, changed, type Field, filled, NODES, REASON } from "./action";

type Window = Schemas["MaintenanceWindow"];
type Body = NonNullable<Params<"/maintenance/{window}", "patch">["body"]>;
type RebootBody = NonNullable<Params<"/reboots", "post">["body"]>;

interface Props {
  onDone: () => void;
}

/** As a field of type datetime-local holds it. */
function localTime(instant: string | null | undefined): string {
  if (!instant) return "";
  const when = new Date(timeOf(instant) * 1000);
  return new Date(when.getTime() - when.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
}

const instantOf = (local: string) => `${new Date(local).toISOString().slice(0, 19)}Z`;

const repeats = ["never", "hourly", "daily", "weekdays", "weekends", "weekly"];

const fieldsOf = (window?: Window) =>
  ({
    reason: {
      label: "Reason",
      hint: "Shown on the public status page",
      required: true,
      initial: window?.reason,
    },
    start: {
      label: "Start",
      type: "datetime-local",
      half: true,
      hint: window ? undefined : "Leave it empty to start now",
      required: !!window,
      initial: localTime(window?.start),
    },
    end: {
      label: "End",
      type: "datetime-local",
      half: true,
      required: !window || !!window.end,
      initial: localTime(window?.end),
    },
    nodes: { label: "Nodes", placeholder: "All of them", half: true, initial: window?.nodes },
    repeat: {
      label: "Repeat",
      half: true,
      initial: window?.repeat,
      choices: repeats.map((value) => ({ value, label: words(value) })),
    },
    running_jobs: {
      label: "If running jobs would reach it",
      initial: window?.running_jobs,
      choices: [
        { value: "refuse", label: "Name them, and change nothing" },
        { value: "finish", label: "Let them finish" },
        { value: "requeue", label: "Requeue them when it starts" },
      ],
    },
  }) satisfies Record<string, Field>;

const bodyOf = ({ start, end, ...rest }: Partial<Record<string, string>>) =>
  ({ ...rest, start: start && instantOf(start), end: end && instantOf(end) }) as Body;

export const PlanMaintenance = ({ onDone }: Props) => (
  <Action
    button={{ label: "Plan maintenance", icon: "plus", kind: "primary" }}
    title="Plan maintenance"
    verb="Plan it"
    done="The window is planned."
    fields={fieldsOf()}
    run={(values) => {
      const body = bodyOf(filled(values));
      return api.post("/maintenance", {
        body: { ...body, reason: values.reason, start: body.start ?? "now" },
      });
    }}
    onDone={onDone}
  >
    No job runs on its nodes meanwhile, and short jobs fill the time before it. Times are in this
    browser's zone.
  </Action>
);

export function ChangeMaintenance({ window, onDone }: Props & { window: Window }) {
  const fields = fieldsOf(window);
  return (
    <Action
      button={{ label: "Change", small: true }}
      title={`Change ${window.name}`}
      verb="Save"
      done="The window is changed."
      fields={fields}
      run={(values) => {
        // A new start would otherwise carry the end along.
        const edits = { ...changed(values, fields), ...filled({ end: values.end }) };
        const body = bodyOf(edits.nodes === "" ? { ...edits, nodes: "all" } : edits);
        return api.patch("/maintenance/{window}", { path: { window: window.name }, body });
      }}
      onDone={onDone}
    />
  );
}

export function EndMaintenance({ window, onDone }: Props & { window: Window }) {
  const verb = window.state === "open" ? "End now" : "Call off";
  return (
    <Action
      button={{ label: verb, small: true }}
      title={`${window.state === "open" ? "End" : "Call off"} ${window.name}`}
      verb={verb}
      danger
      done="The window is gone."
      fields={{ reason: REASON }}
      run={(query) => api.delete("/maintenance/{window}", { path: { window: window.name }, query })}
      onDone={onDone}
    >
      Its nodes take jobs again{window.repeat !== "never" && ", and its repeats are dropped too"}.
    </Action>
  );
}

export const StartReboots = ({ onDone }: Props) => (
  <Action
    button={{ label: "Reboot nodes", icon: "refresh" }}
    title="Reboot nodes"
    verb="Start"
    done="The reboots are under way."
    fields={{
      nodes: { ...NODES, hint: "A host list, or all", half: true },
      at_once: { label: "At once", type: "number", placeholder: "As the site says", half: true },
      drain: {
        label: "Drain",
        half: true,
        choices: [
          { value: "in-turn", label: "Each in its turn" },
          { value: "now", label: "All of them now" },
          { value: "never", label: "None; wait until idle" },
        ],
      },
      then: {
        label: "Afterwards",
        half: true,
        choices: [
          { value: "as-before", label: "As they were" },
          { value: "resume", label: "In service" },
          { value: "down", label: "Down" },
        ],
      },
      reason: REASON,
    }}
    run={({ at_once, ...rest }) => {
      const body = { ...filled(rest), at_once: at_once ? Number(at_once) : undefined };
      return api.post("/reboots", { body: body as RebootBody });
    }}
    onDone={onDone}
  >
    Each is rebooted once it is idle, a few at a time. No job is stopped.
  </Action>
);

export const CancelReboots = ({ nodes, onDone }: Props & { nodes: string }) => (
  <Action
    button={{ label: "Withdraw", small: true }}
    title="Withdraw reboots"
    verb="Withdraw"
    done="Withdrawn."
    fields={{ node: { ...NODES, initial: nodes }, reason: REASON }}
    run={({ node, reason }) => api.delete("/reboots/{node}", { path: { node }, query: { reason } })}
    onDone={onDone}
  />
);
