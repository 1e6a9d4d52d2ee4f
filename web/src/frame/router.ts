// The address bar as state. Plain links to pages are followed without loading the document again.
import { useLayoutEffect } from "preact/hooks";
import { Store, useStore } from "../lib/store";

export const address = new Store(new URL(location.href));

let unsavedWork = 0;
export const hasUnsavedWork = () => unsavedWork > 0;
const mayLeave = () => !hasUnsavedWork() || confirm("Leave this page, and lose what is not saved?");

export function navigate(to: string, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", to);
  address.set(new URL(location.href));
}

/** An address with a query, from which empty values are left out. */
export function withQuery(path: string, query: object = {}): string {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const text = new URLSearchParams(given.map(([name, value]) => [name, `${value}`])).toString();
  return text ? `${path}?${text}` : path;
}

/** A setting that is kept in the query, so that it can be bookmarked and survives a reload. */
export function useQuery(name: string, fallback = ""): [string, (value: string) => void] {
  const value = useStore(address).searchParams.get(name) ?? fallback;
  function set(to: string) {
    const { pathname, searchParams } = address.value;
    const query = { ...Object.fromEntries(searchParams), [name]: to === fallback ? "" : to };
    navigate(withQuery(pathname, query), { replace: true });
  }
  return [value, set];
}

/** While `unsaved`, asks before the reader leaves the page. */
export function useLeaveGuard(unsaved: boolean) {
  useLayoutEffect(() => {
    if (!unsaved) return;
    unsavedWork++;
    return () => void unsavedWork--;
  }, [unsaved]);
}

/** The values of a pattern's :names in a path, or null if it does not fit. */
export function match(pattern: string, path: string): Record<string, string> | null {
  const found = new RegExp(`^${pattern.replace(/:(\w+)/g, "(?<$1>[^/]+)")}/?$`).exec(path);
  if (!found) return null;
  const values = Object.entries(found.groups ?? {});
  try {
    return Object.fromEntries(values.map(([name, value]) => [name, decodeURIComponent(value)]));
  } catch {
    return null;
  }
}

function followLink(event: MouseEvent) {
  const link = (event.target as Element).closest("a");
  const modified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!link || modified || event.defaultPrevented || link.origin !== location.origin) return;
  if (link.target || link.hasAttribute("download") || link.pathname.startsWith("/api/")) return;
  if (link.hash && link.pathname === location.pathname) return;
  event.preventDefault();
  if (mayLeave()) navigate(link.href);
}

addEventListener("click", followLink);
addEventListener("popstate", () => {
  const { pathname, search } = address.value;
  const isSamePage = location.pathname === pathname && location.search === search;
  if (isSamePage || mayLeave()) address.set(new URL(location.href));
  else history.pushState(null, "", address.value);
});
addEventListener("beforeunload", (event) => {
  if (hasUnsavedWork()) event.preventDefault();
});
