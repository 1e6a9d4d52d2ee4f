// Chooses what to show: the log-in form, or the navigation around the address's page.
import { useEffect, useErrorBoundary, useMemo, useRef } from "preact/hooks";
import { api, caller, findCaller, logIn, outage, useLoad } from "../api";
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
import { address, match, navigate } from "./router";

/** Logs in by whatever needs no typing. Gives the reason if that is refused. */
async function arrive(): Promise<{ refusal?: string }> {
  const { hash, pathname, search, searchParams } = address.value;
  const token = new URLSearchParams(hash.slice(1)).get("token");
  const attempt = (body: { token?: string }) => logIn(body).then(() => undefined, messageOf);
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
  const path = useStore(address).pathname;
  const found = useMemo(() => find(path), [path]);
  const main = useRef<HTMLElement>(null);

  useEffect(() => {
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
  if (!me && !isPublic) return <Login refusal={arrival.data?.refusal} />;
  return (
    <div class="frame">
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
        {found && mayOpen(me, found.route) ? (
          <Page key={path} {...found} />
        ) : (
          <NoPage exists={!!found} />
        )}
      </main>
    </div>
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
