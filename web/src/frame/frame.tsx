// Chooses what to show: the log-in form, or the navigation around the address's page.
import { useErrorBoundary, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { api, caller, findCaller, latestCaller, logIn, outage, useLoad } from "../api";
import { useStore } from "../lib/store";
import { routes, type Route } from "../routes";
import {
  Button,
  Empty,
  Failure,
  Loading,
  messageOf,
  Notice,
  Overlay,
  PageHeader,
  Toasts,
} from "../ui";
import { Login } from "./login";
import { mayOpen, Rail } from "./rail";
import { address, hasUnsavedWork, match, navigate } from "./router";

/** Logs in by whatever needs no typing. Gives the reason if that is refused. */
async function arrive(): Promise<{ refusal?: string }> {
  const { hash, pathname, search, searchParams } = address.value;
  const token = new URLSearchParams(hash.slice(1)).get("token");
  const attempt = (body: { token?: string }) =>
    logIn(body, "token" in body).then(() => undefined, messageOf);
  let refusal;
  if (token) {
    navigate(pathname + search, { replace: true });
    refusal = await attempt({ token });
  }
  if (!caller.value) await findCaller();
  if (!caller.value && !searchParams.has("logged-out") && (await api.get("/session")).proxy) {
    refusal = await attempt({});
  }
  return { refusal };
}

function find(path: string) {
  for (const route of routes) {
    const params = match(route.path, path);
    if (params) return { route, params };
  }
}

function Page({ route, params }: { route: Route; params: Record<string, string> }) {
  const page = useLoad(route.path, route.load);
  const [crash] = useErrorBoundary((error) => reportError(error));
  const error: unknown = crash ?? page.error;
  // After an upgrade the old scripts are gone, and a new document names the new ones.
  if (error) return <Failure error={error} retry={() => location.reload()} />;
  if (!page.data) return <Loading />;
  return (
    <>
      <page.data.default {...params} />
      <Overlay />
    </>
  );
}

function NoPage({ exists }: { exists: boolean }) {
  return (
    <>
      <PageHeader title={exists ? "Not for your role" : "No such page"} />
      <Empty
        icon={exists ? "lock" : "search"}
        title={exists ? "You do not have access" : "Nothing is at this address"}
        actions={<Button label="Go to the home page" href="/" />}
      >
        {exists
          ? "This page is for the cluster's staff or owners."
          : "The link may be mistyped, or out of date."}
      </Empty>
    </>
  );
}

function Frame() {
  const arrival = useLoad("arrival", arrive);
  const me = useStore(caller);
  const trouble = useStore(outage);
  const url = useStore(address);
  const path = url.pathname;
  const found = useMemo(() => find(path), [path]);
  const main = useRef<HTMLElement>(null);

  // Pasting an address with a token into a tab that shows the portal loads no new document.
  const retry = useRef(arrival.reload).current;
  useLayoutEffect(() => {
    if (address.value.hash.startsWith("#token=")) retry();
  }, [url, retry]);

  // An open dialog would keep the log-in form from being used.
  useLayoutEffect(() => {
    if (!me) for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  }, [me]);

  useLayoutEffect(() => {
    // Fetched beside the session, rather than after it. A failure is shown by the page.
    found?.route.load().catch(() => null);
    scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement))
      main.current?.focus({ preventScroll: true });
  }, [found]);

  // The status page matters most when the session cannot be checked.
  const isPublic = found?.route.access === "public";
  if (arrival.error && !isPublic) return <Failure error={arrival.error} retry={arrival.reload} />;
  if (!arrival.data && !arrival.error) return <Loading />;
  // When a session ends, a page with unsaved work stays behind the log-in form.
  const mustLogIn = !me && !isPublic;
  const shown = me ?? (mustLogIn && hasUnsavedWork() ? latestCaller : undefined);
  return (
    <>
      {mustLogIn && <Login refusal={arrival.data?.refusal} />}
      {(shown || isPublic) && (
        <div key={shown?.user} class="frame" hidden={mustLogIn}>
          <a class="button skip" href="#main">
            Skip to the page
          </a>
          <Rail me={me ?? null} />
          <main ref={main} id="main" class="stack" tabIndex={-1}>
            {trouble && (
              <Notice tone="warn" icon="pulse">
                {trouble} This page will catch up by itself.
              </Notice>
            )}
            {found && mayOpen(shown, found.route) ? (
              <Page key={path} {...found} />
            ) : (
              <NoPage exists={!!found} />
            )}
          </main>
        </div>
      )}
    </>
  );
}

export function Portal() {
  return (
    <>
      <Frame />
      <Toasts />
    </>
  );
}
