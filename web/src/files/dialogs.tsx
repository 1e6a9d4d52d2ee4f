// Making, renaming, moving, copying and deleting files.
import { useState } from "preact/hooks";
import { api, type Schemas } from "../api";
import { navigate } from "../frame/router";
import { plural } from "../lib/format";
import { Dialog, TextField, toast } from "../ui";
import { fileHref, resolve, within } from "./paths";

export type Entry = Schemas["FileEntry"];
export type Task = "folder" | "file" | "rename" | "move" | "copy" | "delete";

interface Props {
  task: Task;
  folder: string;
  /** The selected ones. It shrinks as they go, so that a second try does only the rest. */
  entries: readonly Entry[];
  onChanged: (entry?: Entry) => void;
  onClose: () => void;
}

const describe = (entries: readonly Entry[]) =>
  entries.length === 1 ? entries[0]?.name : plural(entries.length, "item");

async function forEach({ entries, onChanged }: Props, change: (entry: Entry) => Promise<unknown>) {
  for (const entry of entries) {
    await change(entry);
    onChanged(entry);
  }
}

interface Question {
  title: string;
  field: string;
  action: string;
  first?: string;
  run: (path: string) => Promise<unknown>;
}

function questionOf(props: Props, task: Exclude<Task, "delete">): Question {
  const { entries, folder, onChanged } = props;
  const what = describe(entries);
  const transfer = (route: "/files/move" | "/files/copy", to: (entry: Entry) => string) =>
    forEach(props, (entry) => api.post(route, { body: { from: entry.path, to: to(entry) } }));
  const isOne = entries.length === 1;
  const questions: Record<typeof task, Question> = {
    folder: {
      title: "New folder",
      field: "Name",
      action: "Create",
      run: (path) => api.post("/files/folder", { body: { path } }).then(() => onChanged()),
    },
    file: {
      title: "New file",
      field: "Name",
      action: "Create",
      run: (path) =>
        api
          .put("/files/text", { body: { path, text: "" } })
          .then((made) => navigate(fileHref(made.path))),
    },
    rename: {
      title: `Rename ${what}`,
      field: "New name",
      action: "Rename",
      first: entries[0]?.name,
      run: (path) => transfer("/files/move", () => path),
    },
    move: {
      title: `Move ${what}`,
      field: "To the folder",
      action: "Move",
      first: within(folder, ""),
      run: (path) => transfer("/files/move", ({ name }) => within(path, name)),
    },
    copy: {
      title: `Copy ${what}`,
      field: isOne ? "Name or path of the copy" : "To the folder",
      action: "Copy",
      first: isOne ? entries[0]?.path : within(folder, ""),
      run: (path) => transfer("/files/copy", ({ name }) => (isOne ? path : within(path, name))),
    },
  };
  return questions[task];
}

function Ask(props: { question: Question; folder: string; onClose: () => void }) {
  const { title, field, action, first = "", run } = props.question;
  const [answer, setAnswer] = useState(first);
  return (
    <Dialog
      title={title}
      action={{ label: action, run: () => run(resolve(props.folder, answer)) }}
      onClose={props.onClose}
    >
      <TextField label={field} required autoFocus value={answer} onChange={setAnswer} />
    </Dialog>
  );
}

export function FileDialog(props: Props) {
  const { task, entries, folder, onClose } = props;
  if (task !== "delete")
    return <Ask question={questionOf(props, task)} folder={folder} onClose={onClose} />;
  async function remove() {
    await forEach(props, ({ path }) => api.delete("/files", { query: { path, recursive: true } }));
    toast(`Deleted ${describe(entries)}`);
  }
  const hasFolder = entries.some(({ kind, link }) => kind === "folder" && link === null);
  return (
    <Dialog
      title={`Delete ${describe(entries)}?`}
      action={{ label: "Delete", danger: true, run: remove }}
      onClose={onClose}
    >
      <p>{hasFolder && "A folder goes with all that it holds. "}This cannot be undone.</p>
    </Dialog>
  );
}
