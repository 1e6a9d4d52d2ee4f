// What pages are made of: headers, cards, and small displays of facts.
import { Fragment, type ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { Icon, type IconName } from "./icon";

export type Tone = "good" | "warn" | "bad" | "info" | "neutral";

/** Every page starts with one. It also names the browser's tab. */
export function PageHeader(props: {
  title: string;
  badge?: ComponentChildren;
  lede?: ComponentChildren;
  back?: { href: string; label: string };
  /** The page's actions. */
  children?: ComponentChildren;
}) {
  useEffect(() => {
    document.title = `${props.title} · Drover`;
  }, [props.title]);
  return (
    <header class="page-header">
      <div>
        {props.back && (
          <a class="back small" href={props.back.href}>
            <Icon name="left" /> {props.back.label}
          </a>
        )}
        <div class="row">
          <h1>{props.title}</h1>
          {props.badge}
        </div>
        {props.lede && <div class="lede">{props.lede}</div>}
      </div>
      {props.children && <div class="row">{props.children}</div>}
    </header>
  );
}

export function Card(props: {
  title?: ComponentChildren;
  actions?: ComponentChildren;
  /** No padding, as a table wants. */
  flush?: boolean;
  children: ComponentChildren;
}) {
  return (
    <section class="card">
      {(props.title || props.actions) && (
        <header>
          {props.title && <h2 class="wrap">{props.title}</h2>}
          {props.actions && <div class={props.title ? "row" : "row grow"}>{props.actions}</div>}
        </header>
      )}
      <div class={props.flush ? "card-body flush" : "card-body stack"}>{props.children}</div>
    </section>
  );
}

export function Badge(props: { tone?: Tone; dot?: boolean; children: ComponentChildren }) {
  const dot = props.dot ? "dot" : "";
  return <span class={`badge ${dot} tone-${props.tone ?? "neutral"}`}>{props.children}</span>;
}

const fullnessTone = (part: number): Tone => (part >= 1 ? "bad" : part >= 0.85 ? "warn" : "good");

/** A bar. Unless it is given a tone, it warns as it fills. */
export function Meter(props: {
  label: string;
  value: number;
  max: number;
  detail?: string;
  tone?: Tone;
}) {
  const part = props.max > 0 ? Math.min(props.value / props.max, 1) : 0;
  return (
    <div class={`tone-${props.tone ?? fullnessTone(part)}`}>
      <div class="meter-text">
        <span class="clip">{props.label}</span>
        <span class="muted">{props.detail}</span>
      </div>
      <div
        class="meter-track"
        role="meter"
        aria-label={props.label}
        aria-valuenow={Math.round(part * 100)}
        aria-valuetext={props.detail}
      >
        <div class="meter-fill" style={{ width: `${part * 100}%` }} />
      </div>
    </div>
  );
}

/** One large figure. Put several in a `grid narrow`. */
export function Stat(props: {
  label: string;
  value: ComponentChildren;
  detail?: ComponentChildren;
  tone?: Tone;
  href?: string;
}) {
  const Tag = props.href ? "a" : "div";
  return (
    <Tag class="card stat" href={props.href}>
      <div class="muted">{props.label}</div>
      <div class={props.tone ? `stat-value tone-${props.tone}` : "stat-value"}>{props.value}</div>
      {props.detail && <div class="muted small">{props.detail}</div>}
    </Tag>
  );
}

/** Names and values. Those with no value are left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

const noticeIcons: Record<Tone, IconName> = {
  good: "done",
  warn: "alert",
  bad: "alert",
  info: "info",
  neutral: "info",
};

export function Notice(props: {
  tone?: Tone;
  icon?: IconName;
  title?: string;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}) {
  const tone = props.tone ?? "info";
  return (
    <div class={`notice tone-${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon name={props.icon ?? noticeIcons[tone]} />
      <div class="grow">
        {props.title && <h3>{props.title}</h3>}
        {props.children}
      </div>
      {props.actions && <div class="row">{props.actions}</div>}
    </div>
  );
}

export function Code({ children }: { children: string }) {
  return (
    <pre class="code" tabIndex={0}>
      {children}
    </pre>
  );
}
