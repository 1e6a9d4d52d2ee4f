import { api, type Params, type Schemas } from "../api";
import { Action, changed, type Field, filled, NODES, REASON } from "./action";

type Advisory = Schemas["Advisory"];
type Body = NonNullable<Params<"/advisories", "post">["body"]>;

interface Props {
  advisory: Advisory;
  onDone: () => void;
}

const WARNING =
  "A critical advisory with no fix stops the jobs on its nodes at once, and shuts those nodes down.";

const fieldsOf = (advisory?: Advisory) =>
  ({
    severity: {
      label: "Severity",
      initial: advisory?.severity,
      choices: [
        { value: "low", label: "Low" },
        { value: "medium", label: "Medium" },
        { value: "high", label: "High" },
        { value: "critical", label: "Critical: shut its nodes down" },
      ],
    },
    summary: { label: "Summary", initial: advisory?.summary },
    nodes: { ...NODES, required: false, half: true, initial: advisory?.nodes },
    model: { label: "Model", hint: "Of a node, part or GPU", half: true, initial: advisory?.model },
  }) satisfies Record<string, Field>;

export const RecordAdvisory = ({ onDone }: { onDone: () => void }) => (
  <Action
    button={{ label: "Record an advisory", icon: "plus", kind: "primary" }}
    title="Record an advisory"
    verb="Record"
    done="The advisory is recorded."
    fields={{
      name: { label: "Name", placeholder: "CVE-2030-1234", required: true },
      ...fieldsOf(),
    }}
    run={(values) => api.post("/advisories", { body: filled(values) as Body })}
    onDone={onDone}
  >
    Give nodes, a model, or both. {WARNING}
  </Action>
);

export function AdvisoryControls({ advisory, onDone }: Props) {
  const path = { advisory: advisory.name };
  const fields = fieldsOf(advisory);
  const form = (verb: string, done: string) => ({
    button: { label: verb, small: true },
    title: `${advisory.name}: ${verb.toLowerCase()}`,
    verb,
    done,
    onDone,
  });
  const update = (body: object) => api.patch("/advisories/{advisory}", { path, body });
  const reopen = (
    <Action
      {...form("Reopen", "It is open again.")}
      danger
      fields={{ reason: REASON }}
      run={(body) => api.post("/advisories/{advisory}/reopen", { path, body: filled(body) })}
    >
      Its fix and its exemptions are dropped. {WARNING}
    </Action>
  );
  if (advisory.fix) return <div class="row">{reopen}</div>;
  return (
    <div class="row">
      <Action
        {...form("Record the fix", "The fix is recorded.")}
        fields={{ fix: { label: "Fix", required: true } }}
        run={update}
      >
        Nodes that it shut down come back after a health check.
      </Action>
      <Action
        {...form("Exempt nodes", "They are exempt.")}
        fields={{ nodes: NODES, reason: { ...REASON, required: true } }}
        run={(body) => api.post("/advisories/{advisory}/exempt", { path, body })}
      />
      <Action
        {...form("Edit", "Saved.")}
        verb="Save"
        fields={fields}
        run={(values) => update(changed(values, fields))}
      >
        {WARNING}
      </Action>
      {advisory.exempt && reopen}
      {advisory.shut_down && (
        <Action
          {...form("Power off again", "They are told to power off.")}
          danger
          fields={{ reason: REASON }}
          run={(body) => api.post("/advisories/{advisory}/power-off", { path, body: filled(body) })}
        >
          The power-off hook runs again on those of its nodes that are on.
        </Action>
      )}
    </div>
  );
}
