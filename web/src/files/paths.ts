import { apiUrl, type Schemas } from "../api";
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

/** The file system that holds a path, and the rest of the path below its root. */
export function locate(filesystems: readonly Schemas["FileSystem"][], path: string) {
  const found = filesystems.flatMap((filesystem) =>
    [filesystem.root, ...(filesystem.other_paths?.split(":") ?? [])]
      .filter((root) => root && isWithin(root, path))
      .map((root) => ({ filesystem, rest: path.slice(within(root ?? "", "").length) })),
  );
  return found.sort((a, b) => a.rest.length - b.rest.length)[0];
}

export function globusUrl(filesystems: readonly Schemas["FileSystem"][], folder: string) {
  const { filesystem, rest = "" } = locate(filesystems, folder) ?? {};
  if (!filesystem?.globus_endpoint) return undefined;
  return withQuery("https://app.globus.org/file-manager", {
    origin_id: filesystem.globus_endpoint,
    origin_path: within(within(filesystem.globus_path ?? "/", rest), ""),
  });
}
