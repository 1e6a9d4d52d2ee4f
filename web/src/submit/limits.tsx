// The limits and the budget that a submission would come under.
import type { Schemas } from "../api";
import { count, duration, HOUR, mebibytes } from "../lib/format";
import { Card, Meter } from "../ui";
import type { Draft } from "./draft";

type Limit = Schemas["Limit"];

const kinds: Record<Limit["kind"], { label: string; format: (value: number) => string }> = {
  running_jobs: { label: "Running jobs", format: count },
  queued_jobs: { label: "Queued jobs", format: count },
  cpus: { label: "CPUs", format: count },
  nodes: { label: "Nodes", format: count },
  memory_mib: { label: "Memory", format: mebibytes },
  gpus: { label: "GPUs", format: count },
  cpu_minutes: { label: "CPU minutes", format: count },
  time_s: { label: "Time", format: duration },
};

const scopes: Record<Limit["scope"], string> = {
  total: "in all",
  each_user: "for you",
  each_account: "for each account",
  each_job: "for a job",
  least_for_a_job: "for a job, at least",
};

const pick = <T extends { name: string; default: boolean }>(all: T[], name: string) =>
  all.find((each) => (name ? each.name === name : each.default));

/** What the draft names, or else the defaults. */
export function chosenIn(rights: Schemas["Entitlements"], draft: Draft) {
  const account = pick(rights.accounts, draft.account);
  const qos = rights.qos.find(({ name }) => name === (draft.qos || account?.default_qos));
  return { partition: pick(rights.partitions, draft.partition), account, qos };
}

export type Chosen = ReturnType<typeof chosenIn>;

function LimitRow({ limit }: { limit: Limit }) {
  const { label, format } = kinds[limit.kind];
  const name = `${label} ${scopes[limit.scope]}`;
  return limit.used === null ? (
    <div class="row spread">
      {name} <span class="muted">{format(limit.value)}</span>
    </div>
  ) : (
    <Meter
      label={name}
      value={limit.used}
      max={limit.value}
      detail={`${format(limit.used)} of ${format(limit.value)}`}
    />
  );
}

export function BudgetMeter({ label, budget }: { label: string; budget: Schemas["Budget"] }) {
  const hours = (seconds: number) => count(Math.round(seconds / HOUR));
  return (
    <Meter
      label={label}
      value={budget.spent_cpu_s}
      max={budget.cpu_s}
      detail={`${hours(budget.spent_cpu_s)} of ${hours(budget.cpu_s)} CPU hours`}
    />
  );
}

export function Limits({ own, chosen }: { own: Limit[]; chosen: Chosen }) {
  const { partition, account, qos } = chosen;
  const groups = [
    { title: "Your own", limits: own },
    { title: `Partition ${partition?.name}`, limits: partition?.limits },
    { title: `Account ${account?.name}`, limits: account?.limits, budget: account?.budget },
    { title: `QOS ${qos?.name}`, limits: qos?.limits },
  ].filter(({ limits, budget }) => limits?.length || budget);
  if (groups.length === 0) return null;
  return (
    <Card title="Your limits">
      {groups.map(({ title, limits, budget }) => (
        <div key={title} class="stack tight">
          <h3 class="muted small">{title}</h3>
          {budget && <BudgetMeter label="Budget" budget={budget} />}
          {limits?.map((limit, index) => (
            <LimitRow key={index} limit={limit} />
          ))}
        </div>
      ))}
    </Card>
  );
}
