// Fetching for components:
//   const jobs = useApi("/jobs", { query: { mine: true } }, { jobs: true });
//   return <Loaded resource={jobs}>{(list) => ...}</Loaded>;
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { request, type Answer, type Params, type PathWith } from "./client";
import { onEvent, type Events } from "./events";

export interface Resource<T> {
  data?: T;
  error?: Error;
  /** The data is of earlier parameters, and stays until that of the present ones comes. */
  stale: boolean;
  reload: () => void;
}

/** The events at which to fetch again: all of a name, or those that a function picks. */
export type Triggers = { [Name in keyof Events]?: true | ((event: Events[Name]) => boolean) };

const LEAST_PAUSE_MS = 1000;
/** The pause after a fetch, in lengths of that fetch, so that a busy server is asked less. */
const PAUSE_FACTOR = 10;

/** Runs a fetch now, and again when asked, though never two at once. */
class Fetcher {
  private control = new AbortController();
  private timer?: number;
  private resting = false;
  private wanted = false;

  constructor(private readonly fetch: (signal: AbortSignal) => Promise<void>) {}

  now() {
    this.stop();
    const { signal } = (this.control = new AbortController());
    const began = performance.now();
    this.resting = true;
    this.wanted = false;
    void this.fetch(signal).then(() => {
      if (signal.aborted) return;
      const pause = Math.max(
        LEAST_PAUSE_MS,
        PAUSE_FACTOR * Math.min(performance.now() - began, 1000),
      );
      this.timer = window.setTimeout(() => this.wake(), pause);
    });
  }

  soon() {
    if (this.resting) this.wanted = true;
    else this.now();
  }

  stop() {
    this.control.abort();
    clearTimeout(this.timer);
  }

  private wake() {
    this.resting = false;
    if (this.wanted) this.now();
  }
}

/** Calls `load` whenever `key` changes or a trigger fires. With a null key, nothing is loaded. */
export function useLoad<T>(
  key: string | null,
  load: (signal: AbortSignal) => Promise<T>,
  triggers: Triggers = {},
): Resource<T> {
  const [state, setState] = useState<{ key?: string; data?: T; error?: Error }>({});
  const latest = useRef({ load, triggers });
  const fetcher = useRef<Fetcher>();
  latest.current = { load, triggers };

  useLayoutEffect(() => {
    if (key === null) return;
    const made = new Fetcher(async (signal) => {
      try {
        const data = await latest.current.load(signal);
        if (!signal.aborted) setState({ key, data });
      } catch (thrown) {
        const error = thrown as Error;
        if (!signal.aborted)
          setState((old) => ({ key, error, data: old.key === key ? old.data : undefined }));
      }
    });
    const names = Object.keys(latest.current.triggers) as (keyof Events)[];
    const stops = names.map((name) =>
      onEvent(name, (event) => {
        const trigger = latest.current.triggers[name];
        if (trigger === true || trigger?.(event as never)) made.soon();
      }),
    );
    if (names.length > 0) stops.push(onEvent("resync", () => made.soon()));
    fetcher.current = made;
    made.now();
    return () => {
      for (const stop of stops) stop();
      made.stop();
      fetcher.current = undefined;
    };
  }, [key]);

  const stale = state.key !== key;
  return {
    data: key === null ? undefined : state.data,
    error: stale ? undefined : state.error,
    stale,
    reload: () => fetcher.current?.now(),
  };
}

/** A GET that follows its parameters. With null for them, nothing is fetched. */
export function useApi<P extends PathWith<"get">>(
  path: P,
  params?: Params<P, "get"> | null,
  triggers?: Triggers,
): Resource<Answer<P>> {
  const key = params === null ? null : JSON.stringify([path, params]);
  const load = (signal: AbortSignal) =>
    request("get", path, { ...(params as object), signal }) as Promise<Answer<P>>;
  return useLoad(key, load, triggers);
}

const LONGEST_PAGE = 10000;

interface List<Item> {
  items: Item[];
  next: string | null;
}

type ListPath = {
  [P in PathWith<"get">]: Answer<P> extends List<unknown> ? P : never;
}[PathWith<"get">];

/** As useApi, for a list that is shown or searched whole: `items` has those of all its pages. */
export function useWholeList<P extends ListPath>(
  path: P,
  query?: Params<P, "get"> extends { query?: infer Query } ? Query : never,
  triggers?: Triggers,
): Resource<Answer<P>> {
  async function load(signal: AbortSignal) {
    let items: unknown[] = [];
    for (let cursor; ;) {
      const params = { query: { ...(query as object), limit: LONGEST_PAGE, cursor }, signal };
      const page = (await request("get", path, params)) as List<unknown>;
      items = items.concat(page.items);
      if (!page.next) return { ...page, items } as Answer<P>;
      cursor = page.next;
    }
  }
  return useLoad(JSON.stringify([path, query]), load, triggers);
}
