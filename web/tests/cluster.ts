// The pages about the cluster, on the site of tests/system/test_portal_cluster_pages.py.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import type { Locator, Page } from "playwright-core";
import { PATIENCE_MS, type Visit } from "./harness";

type Facts = { token: string; markup: string };

const button = (within: Page | Locator, name: string) =>
  within.getByRole("button", { name, exact: true });
const row = (page: Page, table: string, ...texts: string[]) =>
  texts.reduce(
    (rows, hasText) => rows.filter({ hasText }),
    page.getByRole("table", { name: table }).getByRole("row"),
  );
const chip = (page: Page, name: string) =>
  button(page.getByRole("group", { name: "Show only these states" }), name);
const map = (page: Page) => page.getByRole("application", { name: "Map of the nodes" });
const details = (page: Page, node: string) =>
  page.getByRole("complementary", { name: `Node ${node}` });
const open = (page: Page, name: string) =>
  page.getByRole("navigation").getByRole("link", { name, exact: true }).click();

async function fill(opener: Locator, values: Record<string, string>) {
  await opener.click();
  const dialog = opener.page().getByRole("dialog");
  for (const [label, value] of Object.entries(values)) {
    await dialog.getByLabel(label, { exact: true }).fill(value);
  }
  return dialog;
}

async function submit(opener: Locator, values: Record<string, string> = {}) {
  const dialog = await fill(opener, values);
  await dialog.locator("[type=submit]").click();
  await dialog.waitFor({ state: "detached" });
}

async function showsAsText(within: Locator, markup: string) {
  await within.getByText(markup).first().waitFor();
  assert.equal(await within.page().locator("main img").count(), 0);
}

export async function publicPages({ page, facts }: Visit<Facts>) {
  await page.goto("/about");
  await showsAsText(page.locator("h1"), facts.markup);
  await showsAsText(row(page, "Compute nodes", "g[1-2]", "2 × a100", "physics"), facts.markup);
  await row(page, "Getting in", "login1", "herd.example.org").waitFor();
  const reach = await row(page, "Which nodes reach", "Compute nodes")
    .getByRole("cell")
    .allTextContents();

  await open(page, "Status");
  await page.getByRole("heading", { name: "Status of herd" }).waitFor();
  await row(page, "Partitions", "main", "4").waitFor();
  return { reach, links: await page.getByRole("navigation").getByRole("link").allInnerTexts() };
}

export async function mapIsLive({ page, logIn, facts }: Visit<Facts>) {
  await logIn(facts);
  await open(page, "Nodes");
  await chip(page, "Idle 5").waitFor();

  await map(page).focus();
  await page.keyboard.press("ArrowRight");
  await page
    .getByRole("status")
    .filter({ hasText: /^n2 Idle/ })
    .waitFor();
  await page.keyboard.press("Enter");
  await submit(button(details(page, "n2"), "Drain"), { Reason: facts.markup });
  await showsAsText(details(page, "n2"), facts.markup);
  await chip(page, "Drained 1").waitFor();

  // This change is not the page's own.
  const canvas = await map(page).locator("canvas").elementHandle();
  const before = await canvas?.evaluate((it: HTMLCanvasElement) => it.toDataURL());
  const answer = await fetch(new URL("/api/v1/nodes/n3/down", page.url()), {
    method: "POST",
    headers: { Authorization: `Bearer ${facts.token}`, "Content-Type": "application/json" },
    body: JSON.stringify({ reason: "on fire" }),
  });
  assert.equal(answer.status, 200);
  await chip(page, "Down 1").waitFor();
  assert.notEqual(await canvas?.evaluate((it: HTMLCanvasElement) => it.toDataURL()), before);

  await submit(button(details(page, "n2"), "Resume"));
  await chip(page, "Idle 4").waitFor();
  await chip(page, "Down 1").click();
  await page.getByRole("tab", { name: "List" }).click();
  await row(page, "Nodes", "n3", "on fire").waitFor();
  assert.equal(await row(page, "Nodes").count(), 2);

  await page.goto("/nodes?node=n1");
  await showsAsText(details(page, "n1").getByRole("link"), facts.markup);
}

export async function plansMaintenance({ page, logIn, newPage, allow, facts }: Visit<Facts>) {
  await logIn(facts);
  await open(page, "Maintenance");
  const times = { Start: "2090-03-01T08:00", End: "2090-03-01T16:00" };

  allow(/ 40[04] .*\/maintenance$/);
  const planner = button(page, "Plan maintenance");
  const dialog = await fill(planner, { ...times, Reason: facts.markup, Nodes: "nowhere" });
  await button(dialog, "Plan it").click();
  await dialog.getByRole("alert").filter({ hasText: "nowhere" }).waitFor();
  await dialog.getByLabel("Nodes").fill("g[1-2]");
  await button(dialog, "Plan it").click();
  await dialog.waitFor({ state: "detached" });
  await showsAsText(row(page, "Windows", "g[1-2]", "Mar 1, 2090, 08:00", "For 8h"), facts.markup);

  // The portal keeps the status for a moment.
  const isPublished = async () =>
    (await (await fetch(new URL("/api/v1/status", page.url()))).text()).includes("2090-03-01");
  for (const end = Date.now() + PATIENCE_MS; !(await isPublished()); await setTimeout(200)) {
    assert.ok(Date.now() < end, "the window is not in the public status");
  }
  const visitor = await newPage();
  await visitor.goto("/status");
  await visitor.getByText("until Mar 1, 2090, 16:00").waitFor();
  await showsAsText(visitor.locator("main"), facts.markup);
  await visitor.close();

  await submit(button(page, "Change"), { Start: "2090-03-01T10:00" });
  await row(page, "Windows", "10:00", "For 6h").waitFor();
  await submit(button(page, "Call off"));
  await page.getByText("No maintenance is planned").waitFor();

  await submit(button(page, "Reboot nodes"), { Nodes: "n1" });
  await submit(button(row(page, "Reboots", "n1"), "Withdraw"));
  await page.getByText("No node is due to reboot").waitFor();
}

export async function keepsHardware({ page, logIn, facts }: Visit<Facts>) {
  const { markup } = facts;
  await logIn(facts);
  await open(page, "Inventory");
  await submit(button(page, "Extend"), { "Last day": "2091-06-30" });
  await page.getByRole("img", { name: "Covered until Jun 30, 2091" }).waitFor();

  await button(page, "Import").click();
  const dialog = page.getByRole("dialog");
  const buffer = Buffer.from("Host;Vendor\r\nn4;Müller\r\n", "latin1");
  await dialog
    .getByLabel("CSV file")
    .setInputFiles({ name: "a.csv", mimeType: "text/csv", buffer });
  await dialog.getByText("Müller").waitFor();
  await button(dialog, "Import").click();
  await dialog.waitFor({ state: "detached" });
  await page.getByRole("tab", { name: "Hardware" }).click();
  await submit(button(row(page, "Hardware", "Müller"), "Edit n4"), { Note: markup });
  await showsAsText(row(page, "Hardware", "n4"), markup);

  await open(page, "Repairs");
  await submit(button(page, "Report a fault"), { Node: "g1", Problem: markup });
  await showsAsText(row(page, "Repairs", "g1", "Under warranty"), markup);
  await submit(button(row(page, "Repairs", "g1"), "Close"), { "What was done": "a new fan" });
  await page.getByText("Nothing is waiting for repair").waitFor();

  await open(page, "Advisories");
  await submit(button(page, "Record an advisory"), {
    Name: "CVE-1",
    Summary: markup,
    Model: "a100",
  });
  await showsAsText(page.locator("main"), markup);
  await submit(button(page, "Record the fix"), { Fix: "driver 2" });
  await page.getByText("No advisory is waiting for a fix").waitFor();

  await open(page, "Drift");
  await row(page, "Drift", "Kernel", "0.0-baseline", "g[1-2]").waitFor();
  await open(page, "Utilisation");
  await page.getByRole("img", { name: "Waiting time" }).waitFor();
  await open(page, "Audit log");
  await row(page, "Audit log", "CVE-1").first().waitFor();
  await page.getByLabel("Action").fill("repair");
  await row(page, "Audit log", "CVE-1").first().waitFor({ state: "detached" });
  await showsAsText(row(page, "Audit log", "g1"), markup);
}

/** The buttons that someone has on a node of the site, one of the condo, and two more pages. */
export async function controls({ page, logIn, facts }: Visit<Facts>) {
  await logIn(facts);
  const found: Record<string, string[]> = {};
  const texts = async (within: Locator) =>
    (await within.getByRole("button").allInnerTexts()).filter(Boolean);
  for (const node of ["n1", "g2"]) {
    await page.goto(`/nodes?node=${node}`);
    await details(page, node).getByText("Partitions").waitFor();
    found[node] = await texts(details(page, node));
  }
  await open(page, "Maintenance");
  await page.getByRole("heading", { name: "Windows" }).waitFor();
  found.maintenance = await texts(page.locator("main > header"));
  await open(page, "Condos");
  await row(page, "Condo report", "physics").getByRole("link").click();
  await row(page, "People", "Owner").waitFor();
  found.condo = (await button(page, "Add members").count()) ? ["Add members"] : [];
  found.links = await page.getByRole("navigation").getByRole("link").allInnerTexts();
  return found;
}

export async function addsMember({ page, logIn, facts }: Visit<Facts & { member: string }>) {
  await logIn(facts);
  await page.goto("/condos/physics");
  await submit(button(page, "Add members"), { "User names": `${facts.member}, root` });
  await submit(button(page, "Remove root"));
  await button(page, "Remove root").waitFor({ state: "detached" });
  await row(page, "People", facts.member, "Member").waitFor();
}

export async function largeMap({ page, logIn, facts }: Visit<{ token: string }>) {
  await logIn(facts);
  await open(page, "Nodes");
  await chip(page, "Idle 10,000").waitFor();
  const elements = await page.locator("main *").count();
  await map(page).focus();
  await page.keyboard.press("End");
  await page
    .getByRole("status")
    .filter({ hasText: /^n10000 / })
    .waitFor();
  assert.ok((await map(page).evaluate((it) => it.scrollTop)) > 0);

  await page.getByRole("searchbox").fill("n07654");
  await chip(page, "Idle 1").waitFor();
  await map(page).click({ position: { x: 40, y: 50 } });
  await details(page, "n07654").getByText("rack239").waitFor();

  // The last is beyond a list's first page.
  await open(page, "Condos");
  await page.getByRole("heading", { name: "lab199" }).getByRole("link").click();
  await page.getByText("A condo of 1 node").waitFor();
  return elements;
}
