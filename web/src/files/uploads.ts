// The queue of uploads. It sends one file at a time, in pieces, and goes on while other pages show.
import { api, ApiError, hasCode } from "../api";
import { Store } from "../lib/store";
import { messageOf } from "../ui";
import { parentOf, within } from "./paths";

const PIECE_BYTES = 4 * 2 ** 20;
const PAUSES_MS = [1000, 3000, 10_000];
/** No answer, a rate limit, or a server that is away for a moment. */
const PASSING_STATUSES = [0, 429, 502, 503, 504];

export interface Upload {
  file: File;
  path: string;
  /** It came in a folder, which may have to be made. */
  isNested: boolean;
  overwrite: boolean;
  sentBytes: number;
  state: "waiting" | "sending" | "done" | "exists" | "failed";
  problem?: string;
  control: AbortController;
}

export interface Picked {
  file: File;
  /** Below the folder that it goes to. */
  name: string;
}

export const uploads = new Store<Upload[]>([]);
/** How many have arrived since the tab was opened. */
export const arrivals = new Store(0);
export const isActive = ({ state }: Upload) => state === "waiting" || state === "sending";

function update(upload: Upload, changes: Partial<Upload>) {
  Object.assign(upload, changes);
  uploads.set([...uploads.value]);
}

/** The same file has the same id, so an upload that was cut off resumes, even in a new tab. */
const queryOf = ({ path, file }: Upload) => ({ path, id: `${file.size}-${file.lastModified}` });

async function patiently<T>(send: () => Promise<T>): Promise<T> {
  for (const pause of PAUSES_MS) {
    try {
      return await send();
    } catch (error) {
      if (!(error instanceof ApiError && PASSING_STATUSES.includes(error.status))) throw error;
      await new Promise((resume) => setTimeout(resume, pause));
    }
  }
  return send();
}

async function send(upload: Upload) {
  const {
    file,
    overwrite,
    control: { signal },
  } = upload;
  const query = queryOf(upload);
  if (upload.isNested) {
    const body = { path: parentOf(upload.path), parents: true };
    await patiently(() => api.post("/files/folder", { body, signal }));
  }
  let progress = { received_bytes: 0, done: false };
  if (file.size > PIECE_BYTES)
    progress = await patiently(() => api.get("/files/upload", { query, signal }));
  while (!progress.done) {
    const offset = progress.received_bytes;
    update(upload, { sentBytes: offset });
    const piece = { ...query, offset_bytes: offset, size_bytes: file.size, overwrite };
    const body = file.slice(offset, offset + PIECE_BYTES);
    progress = await patiently(() => api.put("/files/upload", { query: piece, body, signal }));
  }
}

let isWorking = false;

async function work() {
  if (isWorking) return;
  isWorking = true;
  for (let upload; (upload = uploads.value.find(({ state }) => state === "waiting"));) {
    update(upload, { state: "sending" });
    try {
      await send(upload);
      update(upload, { state: "done", sentBytes: upload.file.size });
      arrivals.set(arrivals.value + 1);
    } catch (error) {
      update(upload, {
        state: hasCode(error, "exists") ? "exists" : "failed",
        problem: messageOf(error),
      });
    }
  }
  isWorking = false;
}

export function addUploads(folder: string, picked: readonly Picked[]) {
  const added = picked.map(({ file, name }): Upload => ({
    file,
    path: within(folder, name),
    isNested: name.includes("/"),
    overwrite: false,
    sentBytes: 0,
    state: "waiting",
    control: new AbortController(),
  }));
  uploads.set([...uploads.value.filter(({ state }) => state !== "done"), ...added]);
  void work();
}

/** One that met a file of its name now replaces it. */
export function sendAgain(upload: Upload) {
  update(upload, { overwrite: upload.overwrite || upload.state === "exists", state: "waiting" });
  void work();
}

export async function dropUploads(dropped: readonly Upload[]) {
  const gone = new Set(dropped);
  const begun = dropped.filter(
    ({ state, sentBytes }) => state === "sending" || (state !== "done" && sentBytes > 0),
  );
  uploads.set(uploads.value.filter((upload) => !gone.has(upload)));
  for (const upload of dropped) upload.control.abort();
  for (const upload of begun) await api.delete("/files/upload", { query: queryOf(upload) });
}

async function filesBelow(entry: FileSystemEntry): Promise<Picked[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((give, fail) =>
      (entry as FileSystemFileEntry).file(give, fail),
    );
    return [{ file, name: entry.fullPath.slice(1) }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Picked[][] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((give, fail) =>
      reader.readEntries(give, fail),
    );
    if (batch.length === 0) return found.flat();
    for (const child of batch) found.push(await filesBelow(child));
  }
}

/** The files of a drop, with those in its folders. */
export async function droppedFiles(transfer: DataTransfer): Promise<Picked[]> {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return (await Promise.all(entries.map(filesBelow))).flat();
}

addEventListener("beforeunload", (event) => {
  if (uploads.value.some(isActive)) event.preventDefault();
});
