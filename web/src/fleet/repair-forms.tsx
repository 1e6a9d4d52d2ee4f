import { api, type Schemas } from "../api";
import { Action, changed, filled } from "./action";

interface Props {
  repair: Schemas["Repair"];
  onDone: () => void;
}

const PROBLEM = { label: "Problem", required: true };
const TICKET = { label: "Vendor's ticket" };

export const OpenRepair = ({ node, onDone }: { node?: string; onDone: () => void }) => (
  <Action
    button={{
      label: "Report a fault",
      ...(node ? { small: true } : { icon: "plus", kind: "primary" }),
    }}
    title="Report a fault"
    verb="Report"
    done="It is on the list of repairs."
    fields={{
      node: { label: "Node", required: true, half: true, initial: node },
      component: { label: "Component", placeholder: "The node itself", half: true },
      problem: PROBLEM,
      ticket: TICKET,
      drain: { label: "Drain the node until it is repaired", type: "flag" },
    }}
    run={({ drain, ...rest }) =>
      api.post("/repairs", { body: { ...filled(rest), drain: !!drain } })
    }
    onDone={onDone}
  />
);

export function EditRepair({ repair, onDone }: Props) {
  const fields = {
    problem: { ...PROBLEM, initial: repair.problem },
    ticket: { ...TICKET, initial: repair.ticket },
  };
  return (
    <Action
      button={{ label: "Edit", small: true }}
      title={`Repair ${repair.id}, on ${repair.node}`}
      verb="Save"
      done="Saved."
      fields={fields}
      run={(values) =>
        api.patch("/repairs/{repair}", {
          path: { repair: repair.id },
          body: changed(values, fields),
        })
      }
      onDone={onDone}
    />
  );
}

export const CloseRepair = ({ repair, onDone }: Props) => (
  <Action
    button={{ label: "Close", small: true }}
    title={`Close repair ${repair.id}, on ${repair.node}`}
    verb="Close the repair"
    done="The repair is closed."
    fields={{
      resolution: { label: "What was done" },
      resume: { label: "Return the node to service", type: "flag" },
    }}
    run={({ resolution, resume }) =>
      api.post("/repairs/{repair}/close", {
        path: { repair: repair.id },
        body: { ...filled({ resolution }), resume: !!resume },
      })
    }
    onDone={onDone}
  />
);
