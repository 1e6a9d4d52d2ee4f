// Every page. A page is a file in pages/ whose default export is a component, which is given the
// values of the path's :names. The first row that fits an address wins.
import type { ComponentType } from "preact";
import type { Role } from "./api";
import type { IconName } from "./ui";

export const SECTIONS = ["Work", "Cluster", "Manage", "Account"] as const;

export interface Route {
  path: string;
  // Each page names its own parameters.
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  load: () => Promise<{ default: ComponentType<any> }>;
  /** Its place in the navigation, within a section in the order of the rows. */
  nav?: { section: (typeof SECTIONS)[number]; label: string; icon: IconName };
  /** "public" needs no log-in. With roles, any one will do. By default, every user. */
  access?: "public" | Role[];
}

export const routes: Route[] = [
  {
    path: "/",
    load: () => import("./pages/home"),
    nav: { section: "Work", label: "Home", icon: "home" },
  },
];
