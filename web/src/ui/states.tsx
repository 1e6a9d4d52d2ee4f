// What stands in for contents that are missing, late or out of reach.
import type { ComponentChildren } from "preact";
import { ApiError } from "../api/client";
import type { Resource } from "../api/resource";
import { Button } from "./button";
import { Icon, type IconName } from "./icon";
import { Notice, type Tone } from "./layout";
import { messageOf } from "./toast";

/** Says what would be here, and how to get some. */
export function Empty(props: {
  icon: IconName;
  title: string;
  tone?: Tone;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}) {
  return (
    <div class={`state tone-${props.tone ?? "neutral"}`}>
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      {props.children && <p>{props.children}</p>}
      {props.actions && <div class="row">{props.actions}</div>}
    </div>
  );
}

export function Loading() {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

const failures: Record<number, { icon: IconName; title: string; tone: Tone }> = {
  0: { icon: "pulse", title: "No connection", tone: "warn" },
  403: { icon: "lock", title: "You do not have access", tone: "neutral" },
  404: { icon: "search", title: "Not found", tone: "neutral" },
  429: { icon: "clock", title: "Too many requests", tone: "warn" },
};

export function Failure({ error, retry }: { error: unknown; retry?: () => void }) {
  const known = error instanceof ApiError ? failures[error.status] : undefined;
  return (
    <div role="alert">
      <Empty
        {...(known ?? { icon: "alert", title: "This could not be loaded", tone: "bad" })}
        actions={retry && <Button icon="refresh" label="Try again" onClick={retry} />}
      >
        {messageOf(error)}
      </Empty>
    </div>
  );
}

/** Draws a resource once it has come, and the loading or error state until then. */
export function Loaded<T>(props: {
  resource: Resource<T>;
  children: (data: T) => ComponentChildren;
}) {
  const { data, error, reload } = props.resource;
  if (data === undefined) return error ? <Failure error={error} retry={reload} /> : <Loading />;
  return (
    <>
      {error && (
        <Notice tone="warn" actions={<Button small label="Try again" onClick={reload} />}>
          This may be out of date. {error.message}
        </Notice>
      )}
      {props.children(data)}
    </>
  );
}
