// Small displays that the pages about the hardware share.
import type { ComponentChildren } from "preact";
import { withQuery } from "../frame/router";
import { date, dateTime, relative, timeOf } from "../lib/format";
import { Badge, type Tone } from "../ui";

export const NodeLink = ({ name }: { name: string }) => (
  <a class="nowrap" href={withQuery("/nodes", { node: name })}>
    {name}
  </a>
);

export const CondoLink = ({ name }: { name: string }) => (
  <a href={`/condos/${encodeURIComponent(name)}`}>{name}</a>
);

export const Hosts = ({ list }: { list: string | null }) =>
  list ? (
    <span class="mono clip" title={list}>
      {list}
    </span>
  ) : null;

/** A line, with a quieter one below it. */
export const TwoLines = (props: { top: ComponentChildren; below?: string | null }) => (
  <div class="two-lines">
    <div>{props.top}</div>
    {props.below && <div class="small muted">{props.below}</div>}
  </div>
);

export const When = ({ time }: { time: string | null }) =>
  time ? (
    <time class="nowrap" dateTime={time} title={relative(timeOf(time))}>
      {dateTime(timeOf(time))}
    </time>
  ) : null;

/** The inventory's dates are days in the site's zone, so they show as the same day everywhere. */
export const noonOf = (day: string) => timeOf(`${day.slice(0, 10)}T12:00`);
export const dayText = (day: string | null) => (day ? date(noonOf(day)) : "");

const covers: Record<string, [string, Tone]> = {
  warranty: ["Under warranty", "good"],
  "best effort": ["Best effort", "warn"],
  retired: ["Retired", "neutral"],
};

export function Cover({ status }: { status: string }) {
  const [label, tone] = covers[status] ?? ["No warranty known", "neutral"];
  return <Badge tone={tone}>{label}</Badge>;
}

export interface Share {
  label: string;
  amount: number;
  /** A design token. */
  colour: string;
  striped?: boolean;
}

const paintOf = ({ colour, striped }: Share) => ({
  class: striped ? "striped" : undefined,
  style: { backgroundColor: `var(${colour})` },
});

/** A bar of parts. What they leave of `total` stays empty. */
export function ShareBar({ shares, total }: { shares: Share[]; total: number }) {
  const label = shares.map((share) => `${share.label}: ${Math.round(share.amount)}`).join(", ");
  return (
    <div class="share-bar" role="img" aria-label={label} title={label}>
      {shares
        .filter(({ amount }) => amount > 0)
        .map((share) => {
          const { style, ...rest } = paintOf(share);
          const width = `${(100 * share.amount) / total}%`;
          return <i key={share.label} {...rest} style={{ ...style, width }} />;
        })}
    </div>
  );
}

export function ShareKey({ shares }: { shares: Omit<Share, "amount">[] }) {
  return (
    <div class="share-key small muted">
      {shares.map((share) => (
        <span key={share.label}>
          <i {...paintOf({ ...share, amount: 0 })} /> {share.label}
        </span>
      ))}
    </div>
  );
}
