import { type Schemas, useMe, useWholeList } from "../api";
import { Backups } from "../files/backups";
import { declaredFolder, folderHref, locate } from "../files/paths";
import { Due, Quarantine } from "../files/purged";
import { useQuery } from "../frame/router";
import { Card, Empty, Loaded, PageHeader, Tabs } from "../ui";

function Ways({ filesystems, path }: { filesystems: Schemas["FileSystem"][]; path: string }) {
  const { user } = useMe();
  const backedUp = filesystems.find(({ backup }) => backup);
  const isBackedUp = path !== "" && Boolean(locate(filesystems, path)?.filesystem.backup);
  const [chosen, setTab] = useQuery("tab", isBackedUp ? "backups" : "quarantine");
  const purges = [
    { id: "quarantine", label: "Quarantine" },
    { id: "due", label: "Due to be purged" },
  ];
  const tabs = [
    ...(filesystems.some(({ purge_after_s }) => purge_after_s !== null) ? purges : []),
    ...(backedUp ? [{ id: "backups", label: "Backups" }] : []),
  ];
  const tab = (tabs.find(({ id }) => id === chosen) ?? tabs[0])?.id;
  if (!tab) {
    return (
      <Card>
        <Empty icon="storage" title="There is nothing to restore from">
          Drover neither purges nor backs up any file system of this cluster.
        </Empty>
      </Card>
    );
  }
  return (
    <>
      <Tabs label="Where from" tabs={tabs} value={tab} onChange={setTab} />
      {tab === "quarantine" && <Quarantine />}
      {tab === "due" && <Due />}
      {tab === "backups" && backedUp && (
        <Backups first={isBackedUp ? path : declaredFolder(backedUp, user)} />
      )}
    </>
  );
}

export default function Restore() {
  const { home } = useMe();
  const [path] = useQuery("path");
  const filesystems = useWholeList("/filesystems");
  return (
    <>
      <PageHeader
        title="Restore files"
        back={{ href: folderHref(path || home), label: "Files" }}
        lede="Bring back what was purged, lost or overwritten."
      />
      <Loaded resource={filesystems}>
        {({ items }) => <Ways filesystems={items} path={path} />}
      </Loaded>
    </>
  );
}
