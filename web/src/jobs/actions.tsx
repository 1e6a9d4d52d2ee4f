// Buttons that change jobs, whether one or many.
import { useState } from "preact/hooks";
import { api, type Params } from "../api";
import { plural, sentence } from "../lib/format";
import { Button, Dialog, type IconName, toast, toastWarnings } from "../ui";

type Order = NonNullable<Params<"/job-actions", "post">["body"]>;
export type Choice = Omit<Order, "action">;
export type Action = "hold" | "release" | "requeue" | "cancel";

const actions: Record<Action, { label: string; done: string; icon: IconName; risk?: string }> = {
  hold: { label: "Hold", done: "Held", icon: "pause" },
  release: { label: "Release", done: "Released", icon: "play" },
  requeue: {
    label: "Requeue",
    done: "Requeued",
    icon: "refresh",
    risk: "A running job is stopped, and waits its turn to start from the beginning.",
  },
  cancel: {
    label: "Cancel",
    done: "Cancelled",
    icon: "stop",
    risk: "A running job is stopped, and loses whatever it has not saved. This cannot be undone.",
  },
};

async function act(action: Action, choice: Choice) {
  const { count, failures, warnings } = await api.post("/job-actions", {
    body: { ...choice, action },
  });
  const [first] = failures;
  if (count > 0) toast(`${actions[action].done} ${plural(count, "job")}`);
  else if (!first) toast("No job needed that change", "info");
  toastWarnings(warnings);
  if (first) {
    const others =
      failures.length > 1 ? ` ${plural(failures.length - 1, "other")} failed too.` : "";
    toast(`${first.job ? `Job ${first.job}: ` : ""}${sentence(first.message)}${others}`, "bad");
  }
}

export function JobActions(props: {
  actions: readonly Action[];
  choice: Choice;
  /** Such as "job 12" or "3 jobs". */
  what: string;
  small?: boolean;
  onDone: () => void;
}) {
  const [asking, setAsking] = useState<Action>();
  const run = (action: Action) => act(action, props.choice).then(props.onDone);
  return (
    <>
      {props.actions.map((action) => (
        <Button
          key={action}
          small={props.small}
          icon={actions[action].icon}
          label={actions[action].label}
          kind={action === "cancel" ? "danger" : undefined}
          onClick={() => (actions[action].risk ? setAsking(action) : run(action))}
        />
      ))}
      {asking && (
        <Dialog
          title={`${actions[asking].label} ${props.what}?`}
          closeLabel="Go back"
          action={{
            label: `${actions[asking].label} ${props.what}`,
            danger: true,
            run: () => run(asking),
          }}
          onClose={() => setAsking(undefined)}
        >
          <p>{actions[asking].risk}</p>
        </Dialog>
      )}
    </>
  );
}
