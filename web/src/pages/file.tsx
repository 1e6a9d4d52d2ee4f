import { useLayoutEffect, useState } from "preact/hooks";
import { api, apiUrl, hasCode, useApi, type Answer } from "../api";
import "../files/files.css";
import { downloadUrl, folderHref, nameOf, parentOf } from "../files/paths";
import { navigate, useLeaveGuard, useQuery, withQuery } from "../frame/router";
import {
  Badge,
  Button,
  Card,
  Dialog,
  Empty,
  Loaded,
  Notice,
  PageHeader,
  toast,
  toastError,
} from "../ui";
import { Editor } from "../ui/editor";

const PICTURE = /\.(png|jpe?g|gif|webp)$/i;
const SCRIPT = /^(#!.*sh\b|#(SBATCH|PBS|\$) )/m;

function Header({ path, ...rest }: { path: string } & Partial<Parameters<typeof PageHeader>[0]>) {
  const folder = parentOf(path);
  return (
    <PageHeader
      title={nameOf(path)}
      back={{ href: folderHref(folder), label: folder }}
      badge={rest.badge}
    >
      <Button download icon="download" label="Download" href={downloadUrl(path)} />
      {rest.children}
    </PageHeader>
  );
}

/** A browser's editor has only \n, so a file's own line ends are put back when it is saved. */
function lineEndsOf(text: string) {
  const kinds = new Set(text.match(/\r\n?|\n/g));
  const [only = "\n"] = kinds;
  return { isMixed: kinds.size > 1, end: kinds.size > 1 ? "\n" : only };
}

function Editing({ file }: { file: Answer<"/files/text"> }) {
  const { path } = file;
  const [{ isMixed, end }] = useState(() => lineEndsOf(file.text));
  const [saved, setSaved] = useState(() => ({
    text: file.text.replace(/\r\n?/g, "\n"),
    version: file.version,
  }));
  const [text, setText] = useState(saved.text);
  const [state, setState] = useState<"saving" | "conflict">();
  const unsaved = text !== saved.text;
  useLeaveGuard(unsaved);

  async function write(how: { version: string } | { overwrite: true }) {
    const body = { path, text: text.replaceAll("\n", end), ...how };
    setSaved({ text, version: (await api.put("/files/text", { body })).version });
    toast("Saved");
  }

  /** Whether the file now holds the text. */
  async function save(): Promise<boolean> {
    if (!unsaved || state) return !unsaved;
    setState("saving");
    try {
      await write({ version: saved.version });
      setState(undefined);
      return true;
    } catch (error) {
      setState(hasCode(error, "changed") ? "conflict" : undefined);
      if (!hasCode(error, "changed")) toastError(error);
      return false;
    }
  }

  useLayoutEffect(() => {
    function press(event: KeyboardEvent) {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      void save();
    }
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });

  const submit = async () => (await save()) && navigate(withQuery("/submit", { path }));
  return (
    <>
      <Header
        path={path}
        badge={
          !file.writable ? (
            <Badge>Read only</Badge>
          ) : (
            unsaved && <Badge tone="warn">Not saved</Badge>
          )
        }
      >
        {SCRIPT.test(text.slice(0, 4096)) && (
          <Button icon="play" label="Submit as a job" onClick={submit} />
        )}
        {file.writable && (
          <Button
            kind="primary"
            label="Save"
            disabled={!unsaved || state === "saving"}
            onClick={save}
          />
        )}
      </Header>
      {isMixed && file.writable && (
        <Notice tone="warn">
          This file mixes kinds of line end. Saving makes them all Unix's.
        </Notice>
      )}
      <Editor tall label="Contents" value={text} onChange={setText} readOnly={!file.writable} />
      {file.writable && (
        <p class="muted small wide-only">
          Ctrl+S saves. Esc and then Tab leaves the editor.
          {end === "\r\n" && " Its Windows line ends are kept."}
        </p>
      )}
      {state === "conflict" && (
        <Dialog
          title="The file has changed"
          closeLabel="Keep editing"
          action={{ label: "Replace it", danger: true, run: () => write({ overwrite: true }) }}
          onClose={() => setState(undefined)}
        >
          <p>
            Something else has written to it since you opened it. Replacing it loses those changes.
          </p>
        </Dialog>
      )}
    </>
  );
}

function Viewer({ path }: { path: string }) {
  const isPicture = PICTURE.test(path);
  const file = useApi("/files/text", isPicture ? null : { query: { path } });
  if (file.data) return <Editing file={file.data} />;
  const isUnfit = hasCode(file.error, "not_text") || hasCode(file.error, "too_big");
  return (
    <>
      <Header path={path} />
      <Card>
        {isPicture ? (
          <img
            class="picture"
            alt={nameOf(path)}
            src={apiUrl("/files/download", { query: { path, inline: true } })}
          />
        ) : isUnfit ? (
          <Empty icon="file" title="This file cannot be shown here">
            The editor takes text of up to 1 MiB. Download it, or open it in a terminal.
          </Empty>
        ) : (
          <Loaded resource={file}>{() => null}</Loaded>
        )}
      </Card>
    </>
  );
}

export default function FilePage() {
  const [path] = useQuery("path");
  return <Viewer key={path} path={path} />;
}
