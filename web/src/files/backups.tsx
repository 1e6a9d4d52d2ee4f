// The backups that have a path, and restoring from one.
import { useState } from "preact/hooks";
import { api, type Schemas, useApi, useWholeList } from "../api";
import { bytes, count, dateTime, timeOf } from "../lib/format";
import { useSettled } from "../lib/hooks";
import {
  Button,
  Card,
  Checkbox,
  Dialog,
  Empty,
  Loaded,
  PagedTable,
  Table,
  TextField,
  usePaging,
} from "../ui";
import { dateCell, report } from "./purged";

type Version = Schemas["BackupVersion"];

function Contents(props: { path: string; from: string; onPick: (path: string) => void }) {
  const paging = usePaging(8, props.path);
  const files = useApi("/backups/files", {
    query: { path: props.path, from: props.from, ...paging.query },
  });
  return (
    <Card flush>
      <PagedTable
        label="Files in the backup"
        resource={files}
        paging={paging}
        rowKey={({ path }) => path}
        columns={[
          { title: "In this backup", cell: ({ path }) => <span class="wrap">{path}</span> },
          {
            title: "Size",
            right: true,
            wideOnly: true,
            cell: (file) => file.type === "file" && bytes(file.bytes),
          },
          {
            title: "",
            right: true,
            cell: ({ path }) => (
              <Button small kind="quiet" label="Only this" onClick={() => props.onPick(path)} />
            ),
          },
        ]}
      />
    </Card>
  );
}

function RecoverDialog(props: { path: string; version: Version; onClose: () => void }) {
  const [path, setPath] = useState(props.path);
  const [to, setTo] = useState("");
  const [overwrite, setOverwrite] = useState(false);
  const shown = useSettled(path, 600);
  const from = props.version.backup;
  const run = () =>
    api
      .post("/backups/recover", { body: { path, from, to: to || undefined, overwrite } })
      .then(report);
  return (
    <Dialog
      wide
      title={`Restore from ${dateTime(timeOf(props.version.made))}`}
      action={{ label: "Restore", run, danger: overwrite }}
      onClose={props.onClose}
    >
      <TextField label="What to restore" required value={path} onChange={setPath} />
      <Contents path={shown || props.path} from={from} onPick={setPath} />
      <TextField label="To the folder" placeholder="Where it was" value={to} onChange={setTo} />
      <Checkbox
        label="Replace the files that are there now"
        checked={overwrite}
        onChange={setOverwrite}
      />
    </Dialog>
  );
}

export function Backups({ first }: { first: string }) {
  const [typed, setTyped] = useState(first);
  const [path, setPath] = useState(first);
  const [chosen, setChosen] = useState<Version>();
  const versions = useWholeList("/backups", { path });
  function search(event: Event) {
    event.preventDefault();
    setPath(typed);
  }
  return (
    <Card
      flush
      actions={
        <form class="row grow" onSubmit={search}>
          <div class="grow">
            <TextField
              bare
              required
              label="File or folder"
              placeholder="A file or folder, even one that is gone"
              value={typed}
              onChange={setTyped}
            />
          </div>
          <Button submit icon="search" label="Find backups" />
        </form>
      }
    >
      <Loaded resource={versions}>
        {({ items }) => (
          <Table
            label="Backups"
            rows={items}
            rowKey={({ backup }) => backup}
            columns={[
              { title: "Made", cell: ({ made }) => dateTime(timeOf(made)) },
              { title: "Files", right: true, cell: ({ files }) => count(files) },
              {
                title: "Size",
                right: true,
                wideOnly: true,
                cell: (version) => bytes(version.bytes),
              },
              { title: "Latest change", wideOnly: true, cell: ({ changed }) => dateCell(changed) },
              {
                title: "",
                right: true,
                cell: (version) => (
                  <Button small label="Restore" onClick={() => setChosen(version)} />
                ),
              },
            ]}
            empty={
              <Empty icon="history" title="No backup has this path">
                It may be newer than the last backup. Try the folder above it.
              </Empty>
            }
          />
        )}
      </Loaded>
      {chosen && (
        <RecoverDialog path={path} version={chosen} onClose={() => setChosen(undefined)} />
      )}
    </Card>
  );
}
