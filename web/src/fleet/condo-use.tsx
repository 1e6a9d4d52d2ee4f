// A condo's use now, and its terms for guests.
import type { Schemas } from "../api";
import { count, duration } from "../lib/format";
import { ShareBar } from "./parts";

export const OWNERS = { label: "Owners", colour: "--series-1" };
export const GUESTS = { label: "Guests", colour: "--series-2", striped: true };

export const UseBar = (props: { owners: number; guests: number; total: number }) => (
  <ShareBar
    total={props.total}
    shares={[
      { ...OWNERS, amount: props.owners },
      { ...GUESTS, amount: props.guests },
    ]}
  />
);

function Use(props: { noun: string; owners: number; guests: number; total: number }) {
  const { noun, owners, guests, total } = props;
  if (total === 0) return null;
  return (
    <div>
      <div class="meter-text">
        <span>
          {count(total)} {noun}
        </span>
        <span class="muted small">
          {count(owners)} by owners · {count(guests)} lent
        </span>
      </div>
      <UseBar {...props} />
    </div>
  );
}

export const CondoUse = ({ condo }: { condo: Schemas["Condo"] }) => (
  <div class="stack tight">
    <Use noun="CPUs" owners={condo.owners_cpus} guests={condo.guests_cpus} total={condo.cpus} />
    <Use noun="GPUs" owners={condo.owners_gpus} guests={condo.guests_gpus} total={condo.gpus} />
  </div>
);

const fates: Record<string, string> = {
  requeue: "Requeued",
  suspend: "Suspended",
  cancel: "Cancelled",
};

export function guestTerms({ preempt, min_run_s, grace_s }: Schemas["Condo"]): string {
  const warning = grace_s > 0 ? ` after a warning of ${duration(grace_s)}` : "";
  const safety = min_run_s > 0 ? `, but safe for their first ${duration(min_run_s)}` : "";
  return `${fates[preempt] ?? preempt}${warning + safety || " at once"}`;
}
