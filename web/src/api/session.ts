// Who is logged in.
import { useStore } from "../lib/store";
import { api, ApiError, apiUrl, caller, rememberedUser, rememberUser } from "./client";
import type { Params, Schemas } from "./client";

export type Me = Schemas["Me"];
export type Role = Me["roles"][number];

/** Whoever was last logged in, even if their session has since ended. */
export let latestCaller: Me | undefined;

caller.subscribe(() => {
  // A new document keeps nothing of one user's for the next.
  if (latestCaller && caller.value && caller.value.user !== latestCaller.user) location.reload();
  latestCaller = caller.value ?? latestCaller;
});

export async function findCaller() {
  try {
    caller.set(await api.get("/me"));
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
  }
}

/** Anybody can make a link with their own token, to have a visitor work in their account. */
function mayFollowLink(user: string) {
  const known = rememberedUser();
  const isOwnMachine = /^(127\.[\d.]+|\[::1\]|localhost)$/.test(location.hostname);
  const isExpected = known === null ? isOwnMachine : known === user;
  return isExpected || confirm(`This link logs you in as ${user}. Is that you?`);
}

/** Undefined if it cannot be told, as behind a proxy that has its own use for the header. */
async function ownerOf(token: string) {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(apiUrl("/me"), { headers, credentials: "omit" }).catch(() => null);
  return response?.ok ? ((await response.json()) as Me).user : undefined;
}

export async function logIn(body: Params<"/session", "post">["body"], byLink = false) {
  // Logging in replaces the browser's session, so a visitor who may have one is asked first.
  const token = byLink && rememberedUser() !== null ? body?.token : undefined;
  const owner = token ? await ownerOf(token) : undefined;
  if (owner && !mayFollowLink(owner)) return;
  const { user } = await api.post("/session", { body });
  if (byLink && user !== owner && !mayFollowLink(user)) {
    await api.delete("/session");
    return;
  }
  rememberUser(user);
  caller.set(await api.get("/me"));
}

export async function logOut() {
  await api.delete("/session");
  location.assign("/?logged-out");
}

export const hasRole = (me: Me | null | undefined, ...roles: Role[]) =>
  roles.some((role) => me?.roles.includes(role));

/** The caller, on a page that is not public. */
export function useMe(): Me {
  const me = useStore(caller) ?? latestCaller;
  if (!me) throw new Error("This page needs you to be logged in.");
  return me;
}
