// The navigation: a rail at the side, or a menu at the top of a phone.
import { useLayoutEffect, useState } from "preact/hooks";
import { hasRole, logOut, type Me } from "../api";
import { useStore } from "../lib/store";
import { routes, SECTIONS, type Route } from "../routes";
import { Button, Icon, Mark } from "../ui";
import { address } from "./router";
import { theme, toggleTheme } from "./theme";

export const mayOpen = (me: Me | null | undefined, { access = ["user"] }: Route) =>
  access === "public" || hasRole(me, ...access);

function Section({ name, me, path }: { name: string; me: Me | null; path: string }) {
  const shown = routes.filter((route) => route.nav?.section === name && mayOpen(me, route));
  if (shown.length === 0) return null;
  return (
    <>
      {name !== SECTIONS[0] && <h2>{name}</h2>}
      {shown.map(({ path: href, nav }) => (
        <a
          key={href}
          href={href}
          aria-current={`${path}/`.startsWith(`${href}/`) ? "page" : undefined}
        >
          {nav && <Icon name={nav.icon} />}
          {nav?.label}
        </a>
      ))}
    </>
  );
}

export function Rail({ me }: { me: Me | null }) {
  const url = useStore(address);
  const dark = useStore(theme) === "dark";
  const [open, setOpen] = useState(false);
  useLayoutEffect(() => setOpen(false), [url]);
  return (
    <aside class={open ? "rail open" : "rail"}>
      <div class="rail-top">
        <a class="brand" href="/">
          <Mark />
          <span class="grow">
            <strong class="clip">{me?.cluster ?? "Drover"}</strong>
            {me && <small>Drover</small>}
          </span>
        </a>
        <button
          class="button quiet icon-only menu-button"
          aria-label="Menu"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          <Icon name={open ? "close" : "menu"} />
        </button>
      </div>
      <div class="rail-body">
        <nav aria-label="Main">
          {SECTIONS.map((name) => (
            <Section key={name} name={name} me={me} path={url.pathname} />
          ))}
        </nav>
        <footer>
          <span class="grow clip">{me?.user}</span>
          <Button
            kind="quiet"
            iconOnly
            icon={dark ? "sun" : "moon"}
            label={dark ? "Use the light theme" : "Use the dark theme"}
            onClick={toggleTheme}
          />
          {me ? (
            <Button kind="quiet" iconOnly icon="logout" label="Log out" onClick={logOut} />
          ) : (
            <Button kind="quiet" icon="user" label="Log in" href="/" />
          )}
        </footer>
      </div>
    </aside>
  );
}
