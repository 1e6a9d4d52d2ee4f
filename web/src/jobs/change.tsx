import { useState } from "preact/hooks";
import { api, useApi } from "../api";
import { Dialog, Select, TextField } from "../ui";
import { checkChange } from "./advice";
import type { Job } from "./job";

/** Changes a job that has not ended. Only what was edited is sent. */
export function ChangeJob(props: { name: string; job: Job; onClose: () => void }) {
  const { job, onClose } = props;
  const [before] = useState({
    name: job.name,
    minutes: job.time_limit_s ? `${Math.ceil(job.time_limit_s / 60)}` : "",
    partition: job.partition ?? "",
  });
  const [form, setForm] = useState(before);
  const partitions = useApi("/entitlements").data?.partitions.map(({ name }) => name) ?? [];
  const field = (key: keyof typeof form) => ({
    value: form[key],
    onChange: (value: string) => setForm({ ...form, [key]: value }),
  });

  async function save() {
    const edited = (key: keyof typeof form) => (form[key] === before[key] ? undefined : form[key]);
    const minutes = edited("minutes");
    const body = {
      name: edited("name"),
      partition: edited("partition"),
      time_limit_s: minutes ? Number(minutes) * 60 : undefined,
    };
    if (Object.values(body).every((value) => value === undefined)) return;
    checkChange(await api.patch("/jobs/{job}", { path: { job: props.name }, body }));
  }

  return (
    <Dialog
      title={`Change job ${props.name}`}
      action={{ label: "Save", run: save }}
      onClose={onClose}
    >
      <TextField label="Name" required {...field("name")} />
      <TextField
        label="Time limit, in minutes"
        type="number"
        min={1}
        required={before.minutes !== ""}
        hint="A shorter job fits into more gaps."
        {...field("minutes")}
      />
      {job.state === "waiting" && (
        <Select
          label="Partition"
          choices={[...new Set([before.partition, ...partitions])]}
          {...field("partition")}
        />
      )}
    </Dialog>
  );
}
