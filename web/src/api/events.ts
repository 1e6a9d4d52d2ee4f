// The one stream of changes that all of a tab's components share.
import { useLayoutEffect, useRef } from "preact/hooks";
import { Store } from "../lib/store";
import { api, apiUrl, caller, type Schemas } from "./client";

export interface Events {
  /** Changes may have been missed, so all that is shown should be fetched again. */
  resync: Schemas["ResyncEvent"];
  jobs: Schemas["JobsEvent"];
  nodes: Schemas["NodesEvent"];
  notices: Schemas["BareEvent"];
  maintenance: Schemas["BareEvent"];
}

/** Whether it leaves some changes out, and so may concern any job or node. */
export const isCut = ({ items, total }: Events["jobs" | "nodes"]) => total > items.length;

const NAMES = ["resync", "jobs", "nodes", "notices", "maintenance"] as const;
const REOPEN_MS = 5000;
const bus = new EventTarget();

/** Why what is shown may be out of date, or null while changes arrive. */
export const outage = new Store<string | null>(null);

let source: EventSource | undefined;

function open(): EventSource {
  const opened = new EventSource(apiUrl("/events"));
  for (const name of NAMES) {
    opened.addEventListener(name, ({ data }) => {
      if (name === "resync") outage.set(null);
      bus.dispatchEvent(new CustomEvent(name, { detail: JSON.parse(data) }));
    });
  }
  opened.addEventListener("resumed", () => outage.set(null));
  opened.addEventListener("down", () =>
    outage.set("The controller does not answer. Running jobs are not affected."),
  );
  opened.addEventListener("error", () => {
    outage.set("The connection to the portal is lost.");
    if (opened.readyState !== EventSource.CLOSED) return;
    // The browser gives up at a refusal, and does not say which. This notices an ended session.
    source = undefined;
    api
      .get("/me")
      .catch(() => null)
      .finally(() => setTimeout(adjust, REOPEN_MS));
  });
  return opened;
}

// A browser has only six connections to a host, so a tab that is out of sight gives up its own.
function adjust() {
  if (caller.value && !document.hidden) {
    source ??= open();
  } else {
    source?.close();
    source = undefined;
    outage.set(null);
  }
}

caller.subscribe(adjust);
document.addEventListener("visibilitychange", adjust);

/** Returns the function that stops listening. */
export function onEvent<Name extends keyof Events>(
  name: Name,
  handle: (event: Events[Name]) => void,
) {
  const listener = (event: Event) => handle((event as CustomEvent<Events[Name]>).detail);
  bus.addEventListener(name, listener);
  return () => bus.removeEventListener(name, listener);
}

export function useEvent<Name extends keyof Events>(
  name: Name,
  handle: (event: Events[Name]) => void,
) {
  const latest = useRef(handle);
  latest.current = handle;
  useLayoutEffect(() => onEvent(name, (event) => latest.current(event)), [name]);
}
