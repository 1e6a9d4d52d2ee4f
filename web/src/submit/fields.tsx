// The submit form's fields.
import type { Schemas } from "../api";
import { bytes, duration, plural } from "../lib/format";
import { Card, Select, Tabs, TextField } from "../ui";
import { Editor } from "../ui/editor";
import { TIME_UNITS, type Draft } from "./draft";
import type { Chosen } from "./limits";

interface Props {
  rights: Schemas["Entitlements"];
  draft: Draft;
  chosen: Chosen;
  change: (changes: Partial<Draft>) => void;
}

const bind = ({ draft, change }: Props, key: keyof Draft) => ({
  value: draft[key],
  onChange: (value: string) => change({ [key]: value }),
});

const SOURCES = [
  { id: "script", label: "Write a script" },
  { id: "path", label: "Use a file" },
];

export function ScriptFields(props: Props) {
  return (
    <Card>
      <Tabs label="Where the script is" tabs={SOURCES} {...bind(props, "source")} />
      {props.draft.source === "path" ? (
        <TextField
          label="Script file"
          required
          placeholder="project/run.sh"
          hint="In full, or from the working folder. You can also open a script in Files, and submit it from there."
          {...bind(props, "path")}
        />
      ) : (
        <Editor label="Script" {...bind(props, "script")} />
      )}
      <div class="fields">
        <TextField label="Name" {...bind(props, "name")} />
        <TextField label="Working folder" placeholder="Your home" {...bind(props, "folder")} />
      </div>
    </Card>
  );
}

function describe(partition: Schemas["SubmitPartition"]): string {
  const idle = `${plural(partition.cpus - partition.used_cpus, "CPU")} idle in ${partition.name}.`;
  return partition.guest ? `${idle} Jobs here give way to the nodes' owners.` : idle;
}

const orDefault = (names: string[]) => [
  { value: "", label: "As in the script, or default" },
  ...names,
];

function Where(props: Props) {
  const { rights, draft, change } = props;
  const { partition, account } = props.chosen;
  const names = (all: { name: string }[]) => all.map(({ name }) => name);
  return (
    <div class="fields">
      <Select
        label="Partition"
        hint={partition && describe(partition)}
        choices={orDefault(names(rights.partitions))}
        value={draft.partition}
        // The fields for GPUs are about to be those of another partition, or hidden.
        onChange={(name) => change({ partition: name, gpus: "", gpuType: "" })}
      />
      {rights.accounts.length > 0 && (
        <Select
          label="Account"
          choices={orDefault(names(rights.accounts))}
          value={draft.account}
          onChange={(name) => change({ account: name, qos: "" })}
        />
      )}
      {account && account.qos.length > 1 && (
        <Select label="QOS" choices={orDefault(account.qos)} {...bind(props, "qos")} />
      )}
    </div>
  );
}

function Size(props: Props) {
  const { partition } = props.chosen;
  const upTo = (most: number | null | undefined, format: (value: number) => string = String) =>
    most ? `Up to ${format(most)}` : undefined;
  const whole = { type: "number", min: 1 } as const;
  const fraction = { type: "number", min: 0, step: "any" } as const;
  const types = partition?.gpu_types ?? [];
  return (
    <div class="fields narrow">
      <div class="with-unit">
        <TextField
          label="Time limit"
          hint={upTo(partition?.max_time_s, duration)}
          {...fraction}
          {...bind(props, "time")}
        />
        <Select
          bare
          label="Unit of time"
          choices={Object.keys(TIME_UNITS)}
          {...bind(props, "timeUnit")}
        />
      </div>
      <TextField
        label="CPUs a task"
        hint={upTo(partition?.most_cpus)}
        {...whole}
        {...bind(props, "cpus")}
      />
      <TextField
        label="Memory a node, GiB"
        hint={upTo(partition?.most_memory_bytes, bytes)}
        {...fraction}
        {...bind(props, "memory")}
      />
      <TextField
        label="Nodes"
        hint={upTo(partition?.max_nodes ?? partition?.node_count)}
        {...whole}
        {...bind(props, "nodes")}
      />
      <TextField label="Tasks" {...whole} {...bind(props, "tasks")} />
      {(partition?.most_gpus !== 0 || props.draft.gpus) && (
        <TextField
          label="GPUs a node"
          hint={upTo(partition?.most_gpus)}
          type="number"
          min={0}
          {...bind(props, "gpus")}
        />
      )}
      {types.length > 1 && (
        <Select
          label="GPU type"
          choices={[{ value: "", label: "Any" }, ...types]}
          {...bind(props, "gpuType")}
        />
      )}
    </div>
  );
}

const RARE_KEYS = ["array", "after", "features", "reservation", "output"] as const;

export function ResourceFields(props: Props) {
  const features = props.chosen.partition?.features ?? [];
  const used = RARE_KEYS.filter((key) => props.draft[key]).length;
  return (
    <Card
      title="Resources"
      actions={
        <span class="muted small">What you leave empty is taken from the script's directives</span>
      }
    >
      <Where {...props} />
      <Size {...props} />
      <details>
        <summary>More options{used > 0 && ` (${used} in use)`}</summary>
        <div class="fields more">
          <TextField
            label="Array"
            placeholder="1-100%10"
            hint="Its tasks, and how many run at once"
            {...bind(props, "array")}
          />
          <TextField
            label="After jobs"
            hint="Ids of jobs that must succeed first"
            {...bind(props, "after")}
          />
          <TextField
            label="Features"
            hint={features.slice(0, 12).join(", ")}
            {...bind(props, "features")}
          />
          <TextField label="Reservation" {...bind(props, "reservation")} />
          <TextField label="Output file" {...bind(props, "output")} />
        </div>
      </details>
    </Card>
  );
}
