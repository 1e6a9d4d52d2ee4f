// Taking nodes out of service, and back. With no `node`, a form asks which.
import { api } from "../api";
import { Action, filled, NODES, REASON } from "../fleet/action";

interface Props {
  node?: string;
  onDone?: () => void;
}

const PUBLIC_REASON = { label: "Reason", hint: "Every user can read it", required: true };

function formFor<Fields>({ node, onDone }: Props, verb: string, fields: Fields) {
  return {
    button: { label: node ? verb : `${verb} nodes`, small: !!node },
    title: `${verb} ${node ?? "nodes"}`,
    verb,
    fields: { node: { ...NODES, initial: node }, ...fields },
    onDone,
  };
}

export const Drain = (props: Props) => (
  <Action
    {...formFor(props, "Drain", { reason: PUBLIC_REASON })}
    done="Drained. No new job will start there."
    run={({ node, reason }) =>
      api.post("/nodes/{node}/drain", { path: { node }, body: { reason } })
    }
  >
    Running jobs go on to their end, and no new ones start.
  </Action>
);

export const TakeDown = (props: Props) => (
  <Action
    {...formFor(props, "Take down", { reason: PUBLIC_REASON })}
    danger
    done="Taken down."
    run={({ node, reason }) => api.post("/nodes/{node}/down", { path: { node }, body: { reason } })}
  >
    Running jobs are stopped at once, and requeued where they allow it.
  </Action>
);

export const Resume = (props: Props) => (
  <Action
    {...formFor(props, "Resume", { reason: REASON })}
    done="Back in service."
    run={({ node, reason }) =>
      api.post("/nodes/{node}/resume", { path: { node }, body: filled({ reason }) })
    }
  />
);
