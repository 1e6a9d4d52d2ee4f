import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Schemas, useApi, useMe, useWholeList } from "../api";
import { FileDialog, type Entry, type Task } from "../files/dialogs";
import "../files/files.css";
import { Breadcrumbs, Listing } from "../files/listing";
import {
  declaredFolder,
  findFolder,
  folderHref,
  globusUrl,
  isWithin,
  locate,
} from "../files/paths";
import { UploadProgress } from "../files/progress";
import { addUploads, arrivals, droppedFiles } from "../files/uploads";
import { navigate, useQuery, withQuery } from "../frame/router";
import { count, duration } from "../lib/format";
import { useSettled } from "../lib/hooks";
import { useStore } from "../lib/store";
import {
  Button,
  Card,
  Checkbox,
  Empty,
  Paged,
  PageHeader,
  SearchBox,
  Select,
  Tabs,
  toastError,
  usePaging,
} from "../ui";

type FileSystem = Schemas["FileSystem"];

const SORTS = [
  { value: "name", label: "By name" },
  { value: "modified", label: "Newest first" },
  { value: "size", label: "Largest first" },
] as const;

function UploadButton({ folder, disabled }: { folder: string; disabled: boolean }) {
  const input = useRef<HTMLInputElement>(null);
  function take({ currentTarget: chooser }: { currentTarget: HTMLInputElement }) {
    addUploads(
      folder,
      [...(chooser.files ?? [])].map((file) => ({ file, name: file.name })),
    );
    chooser.value = "";
  }
  return (
    <>
      <Button
        kind="primary"
        icon="upload"
        label="Upload"
        disabled={disabled}
        onClick={() => input.current?.click()}
      />
      <input ref={input} type="file" multiple hidden onChange={take} />
    </>
  );
}

function DropZone({ folder, children }: { folder: string; children: ComponentChildren }) {
  const [over, setOver] = useState(false);
  function hover(event: DragEvent) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setOver(true);
  }
  function drop(event: DragEvent) {
    event.preventDefault();
    setOver(false);
    if (event.dataTransfer)
      droppedFiles(event.dataTransfer).then((picked) => addUploads(folder, picked), toastError);
  }
  return (
    <div
      class={over ? "drop-zone over" : "drop-zone"}
      onDragOver={hover}
      onDragLeave={() => setOver(false)}
      onDrop={drop}
    >
      {children}
    </div>
  );
}

function Places({ filesystems, folder }: { filesystems: FileSystem[]; folder: string }) {
  const { home, user } = useMe();
  const others = filesystems.filter((each) => declaredFolder(each, user) !== home);
  if (others.length === 0) return null;
  // No file system's name has a slash or a tilde.
  const here = (isWithin(home, folder) && "~") || (locate(others, folder)?.filesystem.name ?? "/");
  const tabs = [
    { id: "~", label: "Home" },
    ...others.map(({ name }) => ({ id: name, label: name })),
    ...(here === "/" ? [{ id: here, label: "Elsewhere" }] : []),
  ];
  async function go(id: string) {
    const filesystem = others.find(({ name }) => name === id);
    navigate(folderHref(filesystem ? await findFolder(filesystem, user) : id));
  }
  return <Tabs label="File systems" tabs={tabs} value={here} onChange={go} />;
}

function rulesOf(filesystem?: FileSystem): string {
  if (!filesystem) return "Drop files or folders on the list to upload them.";
  const { name, purge_after_s, backup } = filesystem;
  const purge =
    purge_after_s === null
      ? ""
      : ` Files that go unused for ${duration(purge_after_s)} are purged.`;
  return `This is on ${name}, which is ${backup ? "" : "not "}backed up.${purge}`;
}

function Chosen({ entries, begin }: { entries: Entry[]; begin: (task: Task) => void }) {
  return (
    <div class="selection-bar row" role="region" aria-label="Selected files">
      <strong class="grow nowrap">{count(entries.length)} selected</strong>
      {entries.length === 1 && (
        <Button small icon="edit" label="Rename" onClick={() => begin("rename")} />
      )}
      <Button small icon="folder" label="Move" onClick={() => begin("move")} />
      <Button small icon="copy" label="Copy" onClick={() => begin("copy")} />
      <Button small icon="trash" kind="danger" label="Delete" onClick={() => begin("delete")} />
    </div>
  );
}

function useFolder(path: string) {
  const [match, setMatch] = useQuery("match");
  const [sortName, setSort] = useQuery("sort", "name");
  const [hidden, setHidden] = useState(false);
  const sort = SORTS.find(({ value }) => value === sortName)?.value ?? "name";
  const settled = useSettled(match);
  const filter = { path, sort, descending: sort !== "name", hidden, match: match && settled };
  const paging = usePaging(200, filter);
  const listing = useApi("/files", { query: { ...filter, ...paging.query } });

  const arrived = useSettled(`${useStore(arrivals)}`);
  const shown = useRef(arrived);
  useEffect(() => {
    if (shown.current !== arrived) listing.reload();
    shown.current = arrived;
  });

  const controls = (
    <>
      <Checkbox label="Hidden" checked={hidden} onChange={setHidden} />
      <SearchBox label="Filter by name" value={match} onChange={setMatch} />
      <Select bare label="Order" value={sort} onChange={setSort} choices={SORTS} />
    </>
  );
  return { listing, paging, controls, isFiltered: match !== "" };
}

export default function Files() {
  const { home } = useMe();
  const [asked] = useQuery("path", home);
  const { listing, paging, controls, isFiltered } = useFolder(asked);
  const filesystems = useWholeList("/filesystems").data?.items ?? [];
  const [task, setTask] = useState<Task>();
  const [keys, setKeys] = useState(new Set<string>());
  useLayoutEffect(() => setKeys(new Set()), [asked]);

  const current = listing.stale ? undefined : listing.data;
  const folder = current?.path ?? asked;
  const chosen = current?.items.filter(({ name }) => keys.has(name)) ?? [];
  const globus = globusUrl(filesystems, folder);
  const readOnly = !current?.writable;
  function changed(entry?: Entry) {
    setKeys((old) => new Set([...old].filter((name) => name !== entry?.name)));
    listing.reload();
  }

  const empty = isFiltered ? (
    <Empty icon="search" title="No name matches">
      Only this folder is searched, not those within it.
    </Empty>
  ) : (
    <Empty icon="folder" title="This folder is empty">
      {!readOnly && "Drop files or folders here to upload them."}
    </Empty>
  );
  return (
    <>
      <PageHeader title="Files" lede={rulesOf(locate(filesystems, folder)?.filesystem)}>
        {globus && <Button newTab icon="external" label="Globus" href={globus} />}
        <Button
          iconOnly
          icon="terminal"
          label="Open a terminal here"
          href={withQuery("/terminal", { folder })}
        />
        <Button
          icon="history"
          label="Restore"
          href={withQuery("/files/restore", { path: folder })}
        />
        <Button
          icon="folder"
          label="New folder"
          disabled={readOnly}
          onClick={() => setTask("folder")}
        />
        <Button icon="file" label="New file" disabled={readOnly} onClick={() => setTask("file")} />
        <UploadButton folder={folder} disabled={readOnly} />
      </PageHeader>
      <Places filesystems={filesystems} folder={folder} />
      <UploadProgress />
      <DropZone folder={folder}>
        <Card
          flush
          actions={
            <>
              <Breadcrumbs path={folder} home={home} />
              {controls}
            </>
          }
        >
          <Paged resource={listing} paging={paging}>
            {(items) => (
              <Listing entries={items} selection={{ keys, onChange: setKeys }} empty={empty} />
            )}
          </Paged>
        </Card>
      </DropZone>
      {chosen.length > 0 && <Chosen entries={chosen} begin={setTask} />}
      {task && (
        <FileDialog
          task={task}
          folder={folder}
          entries={chosen}
          onChanged={changed}
          onClose={() => setTask(undefined)}
        />
      )}
    </>
  );
}
