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
  {
    path: "/jobs",
    load: () => import("./pages/jobs"),
    nav: { section: "Work", label: "Jobs", icon: "list" },
  },
  { path: "/jobs/:job", load: () => import("./pages/job") },
  {
    path: "/submit",
    load: () => import("./pages/submit"),
    nav: { section: "Work", label: "Submit", icon: "plus" },
  },
  {
    path: "/history",
    load: () => import("./pages/history"),
    nav: { section: "Work", label: "History", icon: "history" },
  },
  {
    path: "/files",
    load: () => import("./pages/files"),
    nav: { section: "Work", label: "Files", icon: "folder" },
  },
  { path: "/files/view", load: () => import("./pages/file") },
  { path: "/files/restore", load: () => import("./pages/restore") },
  {
    path: "/terminal",
    load: () => import("./pages/terminal"),
    nav: { section: "Work", label: "Terminal", icon: "terminal" },
  },
  {
    path: "/apps",
    load: () => import("./pages/apps"),
    nav: { section: "Work", label: "Apps", icon: "apps" },
  },
  { path: "/apps/sessions/:id", load: () => import("./pages/app-session") },
  { path: "/apps/:name", load: () => import("./pages/app-launch") },
  {
    path: "/nodes",
    load: () => import("./pages/nodes"),
    nav: { section: "Cluster", label: "Nodes", icon: "nodes" },
  },
  {
    path: "/utilisation",
    load: () => import("./pages/trends"),
    nav: { section: "Cluster", label: "Utilisation", icon: "chart" },
  },
  {
    path: "/condos",
    load: () => import("./pages/condos"),
    nav: { section: "Cluster", label: "Condos", icon: "users" },
  },
  {
    path: "/condos/:name",
    load: () => import("./pages/condo"),
  },
  {
    path: "/maintenance",
    load: () => import("./pages/maintenance"),
    nav: { section: "Cluster", label: "Maintenance", icon: "calendar" },
  },
  {
    path: "/status",
    load: () => import("./pages/status"),
    nav: { section: "Cluster", label: "Status", icon: "pulse" },
    access: "public",
  },
  {
    path: "/about",
    load: () => import("./pages/about"),
    nav: { section: "Cluster", label: "About", icon: "info" },
    access: "public",
  },
  {
    path: "/inventory",
    load: () => import("./pages/inventory"),
    nav: { section: "Manage", label: "Inventory", icon: "report" },
    access: ["owner", "operator"],
  },
  {
    path: "/repairs",
    load: () => import("./pages/repairs"),
    nav: { section: "Manage", label: "Repairs", icon: "wrench" },
    access: ["owner", "operator"],
  },
  {
    path: "/advisories",
    load: () => import("./pages/advisories"),
    nav: { section: "Manage", label: "Advisories", icon: "shield" },
    access: ["operator"],
  },
  {
    path: "/drift",
    load: () => import("./pages/drift"),
    nav: { section: "Manage", label: "Drift", icon: "code" },
    access: ["operator"],
  },
  {
    path: "/audit",
    load: () => import("./pages/audit"),
    nav: { section: "Manage", label: "Audit log", icon: "history" },
    access: ["operator"],
  },
  {
    path: "/tokens",
    load: () => import("./pages/tokens"),
    nav: { section: "Account", label: "Tokens", icon: "key" },
  },
  {
    path: "/reference",
    load: () => import("./pages/reference"),
    nav: { section: "Account", label: "API reference", icon: "book" },
  },
];
