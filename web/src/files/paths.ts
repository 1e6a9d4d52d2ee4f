import { api, apiUrl, type Schemas } from "../api";
import { withQuery } from "../frame/router";

export const parentOf = (path: string) =>
  path.replace(/\/?[^/]+\/?$/, "") || (path.startsWith("/") ? "/" : "~");
export const nameOf = (path: string) => path.replace(/\/$/, "").split("/").pop() || "/";

/** A name within a folder, unless it is a whole path itself. */
export const resolve = (folder: string, name: string) =>
  /^(\/|~\/|~$)/.test(name) ? name : within(folder, name);
export const within = (folder: string, name: string) => `${folder.replace(/\/$/, "")}/${name}`;
export const isWithin = (folder: string, path: string) => `${path}/`.startsWith(within(folder, ""));

export const folderHref = (path: string) => withQuery("/files", { path });
export const fileHref = (path: string) => withQuery("/files/view", { path });
export const downloadUrl = (path: string) => apiUrl("/files/download", { query: { path } });
export const archiveUrl = (path: string) => apiUrl("/files/archive", { query: { path } });

type FileSystem = Schemas["FileSystem"];

const rootsOf = ({ root, other_paths }: FileSystem) =>
  [root, ...(other_paths?.split(":") ?? [])].flatMap((path) => path || []);

/** The file system that holds a path, and the rest of the path below its root. */
export function locate(filesystems: readonly FileSystem[], path: string) {
  const found = filesystems.flatMap((filesystem) =>
    rootsOf(filesystem)
      .filter((root) => isWithin(root, path))
      .map((root) => ({ filesystem, rest: path.slice(within(root, "").length) })),
  );
  return found.sort((a, b) => a.rest.length - b.rest.length)[0];
}

/** The user's own folder on a file system, or else the one that holds the groups'. */
export const declaredFolder = ({ path }: FileSystem, user: string) =>
  path.replace(/\$USER$/, () => user).replace(/\/\$GROUP$/, "") || "/";

/** Likewise, but one that exists: a rehearsal has a stand-in, and a new user may have none. */
export async function findFolder(filesystem: FileSystem, user: string): Promise<string> {
  const declared = declaredFolder(filesystem, user);
  const rest = locate([filesystem], declared)?.rest ?? "";
  const roots = rootsOf(filesystem);
  for (const path of [...roots.map((root) => within(root, rest)), ...roots]) {
    const entry = await api.get("/files/entry", { query: { path } }).catch(() => null);
    if (entry) return entry.path;
  }
  return declared;
}

export function globusUrl(filesystems: readonly FileSystem[], folder: string) {
  const { filesystem, rest = "" } = locate(filesystems, folder) ?? {};
  if (!filesystem?.globus_endpoint) return undefined;
  return withQuery("https://app.globus.org/file-manager", {
    origin_id: filesystem.globus_endpoint,
    origin_path: within(within(filesystem.globus_path ?? "/", rest), ""),
  });
}
