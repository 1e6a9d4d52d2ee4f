// One session: it waits until the app is ready, and then shows its screen or leads to it.
import { useEffect, useRef, useState } from "preact/hooks";
import { api, socketUrl, useApi, useLoad } from "../api";
import { Button, Card, Dialog, Empty, Loaded, Loading, PageHeader, TextArea } from "../ui";
import {
  PhaseBadge,
  SessionRow,
  StopButton,
  TimeLeft,
  useOwnJobChanges,
  type Session,
} from "../apps/session";

type Client = typeof import("@novnc/novnc").default;

const back = { href: "/apps", label: "Apps" };

function Entrance({ id }: { id: number }) {
  const entering = useLoad(`${id}`, async () => {
    const { url } = await api.post("/app-sessions/{id}/ticket", { path: { id } });
    // The apps' origin takes a ticket only from the portal's pages, which else send no Referer.
    const policy = { name: "referrer", content: "origin" };
    document.head.append(Object.assign(document.createElement("meta"), policy));
    location.replace(url);
    return true;
  });
  return <Loaded resource={entering}>{() => <Loading />}</Loaded>;
}

function Desktop(props: { session: Session; Client: Client; onChange: () => void }) {
  const { session, Client } = props;
  const { id } = session.job;
  const screen = useRef<HTMLDivElement>(null);
  const client = useRef<InstanceType<Client>>();
  const [lost, setLost] = useState(false);
  const [copied, setCopied] = useState("");
  const [sharing, setSharing] = useState(false);

  useEffect(() => {
    if (lost || !screen.current) return;
    const url = socketUrl("/app-sessions/{id}/screen", { path: { id } });
    const made = (client.current = new Client(screen.current, url));
    let open = true;
    Object.assign(made, { resizeSession: true, scaleViewport: true, background: "transparent" });
    made.addEventListener("connect", () => made.focus());
    made.addEventListener("clipboard", ({ detail }) => setCopied(detail.text));
    made.addEventListener("disconnect", () => {
      if (open) setLost(true);
      open = false;
    });
    return () => {
      const wasOpen = open;
      open = false;
      if (wasOpen) made.disconnect();
    };
  }, [Client, id, lost]);

  return (
    <>
      <PageHeader
        title={session.title}
        back={back}
        badge={<PhaseBadge session={session} />}
        lede={
          <>
            On {session.job.nodes} · <TimeLeft job={session.job} />
          </>
        }
      >
        <Button icon="copy" label="Clipboard" disabled={lost} onClick={() => setSharing(true)} />
        <Button
          icon="expand"
          label="Full screen"
          disabled={lost}
          onClick={() => screen.current?.requestFullscreen().then(() => client.current?.focus())}
        />
        <StopButton session={session} onDone={props.onChange} />
      </PageHeader>
      {lost && (
        <Empty
          icon="pulse"
          tone="warn"
          title="The connection to the desktop is lost"
          actions={<Button icon="refresh" label="Connect again" onClick={() => setLost(false)} />}
        >
          Its programs go on for as long as its job runs.
        </Empty>
      )}
      <div ref={screen} class="app-screen" role="application" aria-label="Desktop" hidden={lost} />
      {sharing && (
        <Dialog
          title="The desktop's clipboard"
          action={{ label: "Send", run: () => client.current?.clipboardPasteFrom(copied) }}
          onClose={() => setSharing(false)}
        >
          <TextArea
            label="Text"
            hint="What you copy in the desktop appears here. What you send can be pasted there."
            rows={8}
            value={copied}
            onChange={setCopied}
          />
        </Dialog>
      )}
    </>
  );
}

function Shown({ session, onChange }: { session: Session; onChange: () => void }) {
  const ready = session.phase === "ready";
  const vnc = useLoad(session.kind === "desktop" ? "vnc" : null, () => import("@novnc/novnc"));
  if (ready && session.kind === "desktop") {
    return (
      <Loaded resource={vnc}>
        {(module) => <Desktop session={session} Client={module.default} onChange={onChange} />}
      </Loaded>
    );
  }
  return (
    <>
      <PageHeader title={session.title} back={back} />
      {ready ? (
        <Entrance id={session.job.id} />
      ) : (
        <Card flush>
          <SessionRow session={session} onChange={onChange} />
        </Card>
      )}
    </>
  );
}

export default function AppSession({ id }: { id: string }) {
  const session = useApi("/app-sessions/{id}", { path: { id: Number(id) } }, useOwnJobChanges());
  return (
    <Loaded resource={session}>
      {(found) => <Shown session={found} onChange={session.reload} />}
    </Loaded>
  );
}
