// The gallery of interactive apps, and the caller's sessions.
import { hasRole, useApi, useMe, type Schemas } from "../api";
import { Badge, Card, Empty, Icon, Loaded, Notice, PageHeader } from "../ui";
import { kindIcon, SessionRow, useOwnJobChanges } from "../apps/session";

function Tile({ app }: { app: Schemas["App"] }) {
  return (
    <a class="card app-tile" href={`/apps/${encodeURIComponent(app.name)}`}>
      <span class="app-icon">
        <Icon name={kindIcon[app.kind]} />
      </span>
      <div class="stack tight">
        <div class="row">
          <h2 class="wrap">{app.title}</h2>
          {app.groups.length > 0 && <Badge>Restricted</Badge>}
        </div>
        <div class="muted wrap">{app.description}</div>
      </div>
    </a>
  );
}

function Gallery({ list }: { list: Schemas["AppList"] }) {
  const me = useMe();
  return (
    <>
      {hasRole(me, "administrator") &&
        list.problems.map((problem) => (
          <Notice key={problem} tone="warn" title="An app is left out">
            <span class="wrap">{problem}</span>
          </Notice>
        ))}
      {list.items.length === 0 ? (
        <Empty icon="apps" title="No apps are open to you">
          The cluster's administrators choose the apps, and who may use each.
        </Empty>
      ) : (
        <div class="app-gallery">
          {list.items.map((app) => (
            <Tile key={app.name} app={app} />
          ))}
        </div>
      )}
    </>
  );
}

export default function Apps() {
  const apps = useApi("/apps");
  const sessions = useApi("/app-sessions", undefined, useOwnJobChanges());
  return (
    <>
      <PageHeader title="Apps" lede="Notebooks and desktops, each running as a job of yours." />
      <Loaded resource={apps}>{(list) => <Gallery list={list} />}</Loaded>
      <Card title="Your sessions" flush>
        <Loaded resource={sessions}>
          {({ items }) =>
            items.length === 0 ? (
              <Empty icon="play" title="No sessions">
                Choose an app to start one. It goes on running if you close the browser.
              </Empty>
            ) : (
              <ul class="plain-list app-sessions">
                {items.map((session) => (
                  <li key={session.job.id}>
                    <SessionRow session={session} onChange={sessions.reload} />
                  </li>
                ))}
              </ul>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
