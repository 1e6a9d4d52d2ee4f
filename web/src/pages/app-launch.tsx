// The form that starts an interactive app.
import { useState } from "preact/hooks";
import { api, useApi, type Schemas } from "../api";
import { navigate } from "../frame/router";
import { count, HOUR } from "../lib/format";
import {
  Button,
  Card,
  Checkbox,
  Empty,
  Loaded,
  Notice,
  PageHeader,
  Select,
  TextField,
  useSubmit,
} from "../ui";
import "../apps/apps.css";

type App = Schemas["App"];
type Partition = Schemas["SubmitPartition"];

/** Each is typed in units of `scale`. `ceiling` is what the partition allows. */
const RESOURCES = [
  { key: "time_limit_s", label: "Hours", scale: HOUR, ceiling: (p: Partition) => p.max_time_s },
  { key: "cpus", label: "CPUs", scale: 1, ceiling: (p: Partition) => p.most_cpus },
  {
    key: "memory_mib",
    label: "Memory in GiB",
    scale: 1024,
    ceiling: (p: Partition) => p.most_memory_bytes / 2 ** 20,
  },
  { key: "gpus", label: "GPUs", scale: 1, ceiling: (p: Partition) => p.most_gpus },
] as const;

/** What is typed for a resource, or else its default, and the amount that this comes to. */
function settle(
  { key, label, scale, ceiling }: (typeof RESOURCES)[number],
  app: App,
  partition: Partition | undefined,
  typed: string | undefined,
) {
  const most = Math.min(app[key].max ?? Infinity, (partition && ceiling(partition)) ?? Infinity);
  const usual = Math.min(app[key].default ?? 0, most);
  const text =
    typed ?? (usual > 0 || key === "gpus" ? `${Number((usual / scale).toFixed(2))}` : "");
  const exact = typed?.trim() ? Number(typed) * scale : usual;
  const amount = Math.round(exact);
  const limit = most < Infinity ? `At most ${count(Math.floor((most / scale) * 100) / 100)}` : "";
  let problem;
  if (typed?.trim() && (!(amount >= (key === "gpus" ? 0 : 1)) || (scale === 1 && amount !== exact)))
    problem = scale === 1 ? "Give a whole number" : "Give a number above 0, such as 1.5";
  else if (amount > most) problem = limit;
  return { key, label, text, amount, most, limit, problem };
}

function Field(props: {
  field: Schemas["AppField"];
  value: string;
  onChange: (value: string) => void;
}) {
  const { field, value, onChange } = props;
  const shared = {
    label: field.label,
    hint: field.help,
    required: field.required,
    value,
    onChange,
  };
  if (field.type === "choice") return <Select {...shared} choices={field.choices} />;
  if (field.type === "number")
    return <TextField {...shared} type="number" min={field.min} max={field.max} />;
  if (field.type === "text") return <TextField {...shared} />;
  return (
    <div>
      <Checkbox
        label={field.label}
        checked={value === "true"}
        onChange={(on) => onChange(`${on}`)}
      />
      <div class="small muted">{field.help}</div>
    </div>
  );
}

function Form({ app, rights }: { app: App; rights: Schemas["Entitlements"] }) {
  const partitions = app.partitions.length
    ? app.partitions.flatMap((name) => rights.partitions.filter((each) => each.name === name))
    : rights.partitions;
  const usual =
    (!app.partitions.length && partitions.find((each) => each.default)) || partitions[0];
  const [partition, setPartition] = useState(usual?.name ?? "");
  const [account, setAccount] = useState(rights.accounts.find((each) => each.default)?.name ?? "");
  const [typed, setTyped] = useState<Record<string, string>>({});
  const [values, setValues] = useState<Record<string, string>>({});
  const chosen = partitions.find((each) => each.name === partition);
  const resources = RESOURCES.map((each) => settle(each, app, chosen, typed[each.key])).filter(
    ({ key, most }) => most > 0 || app[key].default,
  );

  const { busy, problem, onSubmit } = useSubmit(async () => {
    const amounts = resources
      .filter(({ key, amount }) => amount > 0 || (key === "gpus" && typed.gpus?.trim()))
      .map(({ key, amount }) => [key, amount] as const);
    const place = { partition: partition || undefined, account: account || undefined };
    const body = { app: app.name, values, ...place, ...Object.fromEntries(amounts) };
    await api.post("/app-sessions", { body });
    navigate("/apps");
  });

  return (
    <form class="app-form" onSubmit={onSubmit}>
      <Card>
        {rights.refusal && <Notice tone="warn">{rights.refusal}</Notice>}
        {app.fields.map((field) => (
          <Field
            key={field.name}
            field={field}
            value={values[field.name] ?? field.default}
            onChange={(value) => setValues((old) => ({ ...old, [field.name]: value }))}
          />
        ))}
        <div class="grid narrow">
          <Select
            label="Partition"
            value={partition}
            onChange={setPartition}
            choices={partitions.map((each) => each.name)}
            hint={chosen?.guest && "The nodes' owners may end your session early."}
          />
          {rights.accounts.length > 1 && (
            <Select
              label="Account"
              value={account}
              onChange={setAccount}
              choices={rights.accounts.map((each) => each.name)}
            />
          )}
        </div>
        <div class="grid app-resources">
          {resources.map(({ key, label, text, limit, problem }) => (
            <TextField
              key={key}
              label={label}
              value={text}
              placeholder="Default"
              hint={limit}
              problem={problem}
              onChange={(value) => setTyped((old) => ({ ...old, [key]: value }))}
            />
          ))}
        </div>
        {problem && <Notice tone="bad">{problem}</Notice>}
        <div class="row">
          <Button
            submit
            kind="primary"
            icon="play"
            label={`Start ${app.title}`}
            disabled={busy || resources.some((each) => each.problem)}
          />
        </div>
      </Card>
    </form>
  );
}

export default function AppLaunch({ name }: { name: string }) {
  const apps = useApi("/apps");
  const rights = useApi("/entitlements");
  const app = apps.data?.items.find((each) => each.name === name);
  return (
    <>
      <PageHeader
        title={app?.title ?? name}
        lede={app?.description}
        back={{ href: "/apps", label: "Apps" }}
      />
      <Loaded resource={apps}>
        {() =>
          app ? (
            <Loaded resource={rights}>{(given) => <Form app={app} rights={given} />}</Loaded>
          ) : (
            <Empty icon="search" title="No such app">
              It may have been removed, or be for a group that you are not in.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
