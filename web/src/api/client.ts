// The REST API, typed by its OpenAPI description. Paths are given without /api/v1:
//   await api.post("/jobs/{job}/cancel", { path: { job } });
import { withQuery } from "../frame/router";
import { sentence } from "../lib/format";
import { Store } from "../lib/store";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

type Method = "get" | "post" | "put" | "patch" | "delete";

/** The paths that have this method. */
export type PathWith<M extends Method> = {
  [P in keyof paths]: paths[P] extends Record<M, object> ? P : never;
}[keyof paths];

type BodyOf<Operation> = Operation extends { requestBody?: { content: infer Content } }
  ? Content extends { "application/json": infer Body }
    ? Body
    : Blob
  : never;

type Json<Response> = Response extends { content: { "application/json": infer Body } }
  ? Body
  : null;

export type Params<P extends keyof paths, M extends Method> = paths[P][M] extends {
  parameters: infer Given;
}
  ? Omit<Given, "header" | "cookie"> & { body?: BodyOf<paths[P][M]>; signal?: AbortSignal }
  : never;

export type Answer<P extends keyof paths, M extends Method = "get"> = paths[P][M] extends {
  responses: infer All;
}
  ? Json<All[keyof All & (200 | 201 | 202 | 204)]>
  : never;

interface AnyParams {
  path?: Record<string, string | number>;
  query?: object;
  body?: unknown;
  signal?: AbortSignal;
}

export class ApiError extends Error {
  /** A status of 0 means that no answer came. */
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const hasCode = (error: unknown, code: string) =>
  error instanceof ApiError && error.code === code;

/** Undefined until it is known, and null for a visitor who is not logged in. */
export const caller = new Store<Schemas["Me"] | null | undefined>(undefined);

/** The address of an operation, for links, event streams and sockets. */
export function apiUrl(template: keyof paths, params: AnyParams = {}): string {
  const path = template.replace(/\{(\w+)\}/g, (_, name: string) =>
    encodeURIComponent(params.path?.[name] ?? ""),
  );
  return withQuery(`/api/v1${path}`, params.query);
}

// An app on the same host name can plant a cookie, but cannot reach this origin's storage.
const USER_KEY = "user";
const NOBODY = ":";
export const rememberedUser = () => localStorage.getItem(USER_KEY);
export const rememberUser = (user: string) => localStorage.setItem(USER_KEY, user);

export function socketUrl(template: keyof paths, params: AnyParams = {}) {
  const query = { ...params.query, expected_user: rememberedUser() ?? NOBODY };
  return location.origin.replace(/^http/, "ws") + apiUrl(template, { ...params, query });
}

function encode(body: unknown): RequestInit {
  const headers = { "Drover-Expected-User": encodeURIComponent(rememberedUser() ?? NOBODY) };
  if (body === undefined) return { headers };
  return body instanceof Blob
    ? { body, headers: { ...headers, "Content-Type": "application/octet-stream" } }
    : { body: JSON.stringify(body), headers: { ...headers, "Content-Type": "application/json" } };
}

async function failureOf(response: Response): Promise<ApiError> {
  // A proxy in front of the portal answers in a form of its own.
  const body = (await response.json().catch(() => null)) as Partial<Schemas["Error"]> | null;
  const message = body?.error?.message ?? `the server answered ${response.status}`;
  return new ApiError(response.status, body?.error?.code ?? "unknown", sentence(message));
}

export async function request(
  method: Method,
  template: keyof paths,
  params: AnyParams = {},
): Promise<unknown> {
  const options = { ...encode(params.body), method: method.toUpperCase(), signal: params.signal };
  const response = await fetch(apiUrl(template, params), options).catch((error: unknown) => {
    if (params.signal?.aborted) throw error;
    throw new ApiError(0, "unreachable", "The portal does not answer. Check your connection.");
  });
  if (response.status === 401) caller.set(null);
  if (!response.ok) throw await failureOf(response);
  return response.status === 204 ? null : response.json();
}

const using =
  <M extends Method>(method: M) =>
  <P extends PathWith<M>>(path: P, params?: Params<P, M>) =>
    request(method, path, params as AnyParams) as Promise<Answer<P, M>>;

export const api = {
  get: using("get"),
  post: using("post"),
  put: using("put"),
  patch: using("patch"),
  delete: using("delete"),
};
