// The researcher's pages, on the site of tests/system/test_portal_work_pages.py.
import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import type { Locator, Page } from "playwright-core";
import type { Credential, Visit } from "./harness";

const button = (within: Page | Locator, name: string) =>
  within.getByRole("button", { name, exact: true });
const link = (within: Page | Locator, name: string) =>
  within.getByRole("link", { name, exact: true });
const field = (within: Page | Locator, label: string) => within.getByLabel(label, { exact: true });
const open = (page: Page, name: string) => link(page.getByRole("navigation"), name).click();
const row = (page: Page, ...texts: string[]) =>
  texts.reduce((rows, hasText) => rows.filter({ hasText }), page.getByRole("row"));
const shows = (within: Page | Locator, text: string | RegExp) =>
  within.getByText(text).first().waitFor();
const output = (page: Page) => page.getByRole("region", { name: "Output" });

const query = (path: string) => `?path=${encodeURIComponent(path)}`;

async function confirm(page: Page, values: Record<string, string> = {}) {
  const dialog = page.locator("dialog");
  for (const [label, value] of Object.entries(values)) await field(dialog, label).fill(value);
  await dialog.locator("[type=submit]").click();
  await dialog.waitFor({ state: "detached" });
}

async function download(page: Page, name: string, to: string) {
  const started = page.waitForEvent("download");
  await link(page, `Download ${name}`).click();
  await (await started).saveAs(to);
}

export async function logsInAndOut({
  page,
  facts,
  allow,
}: Visit<{ user: string; password: string }>) {
  // Whatever the page is fetching is cut when its session ends.
  allow(/ 401 |net::ERR_.*\/api\/v1\//);
  await page.goto("/history");
  await field(page, "User name").fill(facts.user);
  await field(page, "Password").fill("wrong");
  await page.keyboard.press("Enter");
  await page.getByRole("alert").waitFor();
  await field(page, "Password").fill(facts.password);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "History" }).waitFor();

  await open(page, "Tokens");
  await button(page, "New token").click();
  await confirm(page, { Name: "laptop" });
  const secret = await page.locator("pre").first().innerText();
  await row(page, "laptop").waitFor();

  await button(page, "Log out").click();
  await page.waitForURL(/logged-out/);
  await button(page, "Use a token").click();
  await field(page, "Token").fill(secret);
  await page.keyboard.press("Enter");
  await shows(page, `Hello, ${facts.user}`);
  await open(page, "Tokens");
  await button(row(page, "laptop").first(), "Revoke").click();
  await confirm(page);
  return secret;
}

export async function declinesALink({
  page,
  logIn,
  facts,
}: Visit<Credential & { user: string; planted: string }>) {
  await logIn(facts);
  const asked = page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
  await page.goto(`/#token=${facts.planted}`);
  await asked;
  await open(page, "Tokens");
  await button(page, "New token").waitFor();
  await page.goto("/");
  await shows(page, `Hello, ${facts.user}`);
}

export async function submitsAndWatches({
  page,
  logIn,
  facts,
  allow,
}: Visit<Credential & { folder: string; script: string; gate: string }>) {
  allow(/ 4\d\d .*\/forecasts$/);
  await logIn(facts, page, "/submit");
  await field(page, "Script").fill(facts.script);
  await field(page, "Name").fill("watched");
  await field(page, "Working folder").fill(facts.folder);
  await shows(page, "Up to 2h");

  const forecast = page.getByRole("status", { name: "Expected start" });
  await field(page, "Time limit").fill("3");
  await shows(forecast.getByRole("alert"), "at most 02:00:00");
  await field(page, "Time limit").fill("1.5");
  await shows(forecast, "At once");
  await button(page, "Submit").click();

  await shows(output(page), "first line");
  await shows(page.locator(".page-header"), "Running");
  assert.doesNotMatch(await output(page).innerText(), /last line/);
  await writeFile(facts.gate, "");
  await shows(output(page), "last line");
  await shows(page.locator(".page-header"), "Completed");
  await shows(page, "What it used");
  const text = await output(page).innerText();
  await page.getByRole("tab", { name: "Script" }).click();
  await shows(page.locator("pre"), "#!/bin/bash");
  const job = new URL(page.url()).pathname.split("/").pop();

  await open(page, "History");
  await row(page, "watched", "Completed").waitFor();
  return { job, text };
}

export async function actsOnJobs({
  page,
  logIn,
  facts,
}: Visit<Credential & { held: string; array: string; deferred: string; arrival: object }>) {
  await logIn(facts, page, `/jobs/${facts.held}`);
  await shows(page, "Why it waits");
  await shows(page, `scontrol release ${facts.held}`);
  await button(page, "Change").click();
  await confirm(page, { Name: "herd-renamed" });
  await page.getByRole("heading", { name: "herd-renamed" }).waitFor();

  await page.goto(`/jobs/${facts.array}`);
  await row(page, `${facts.array}_[`).waitFor();
  await page.goto(`/jobs/${facts.deferred}`);
  await button(page, "Apply").click();
  await shows(page.locator(".page-header"), "Completed");

  await open(page, "Jobs");
  await row(page, "bystander").waitFor();
  await field(page, "Search by name or id").fill("herd");
  await row(page, "bystander").waitFor({ state: "detached" });
  // Only the stream of events can tell the page of this one.
  const headers = { Origin: new URL(page.url()).origin };
  assert.ok((await page.request.post("/api/v1/jobs", { data: facts.arrival, headers })).ok());
  await row(page, "herd-late", "Waiting").waitFor();

  await field(page, "Select all").check();
  await button(page, "Cancel").click();
  await confirm(page);
  await row(page, "Waiting").first().waitFor({ state: "detached" });
}

export async function movesFiles({
  page,
  logIn,
  facts,
  allow,
}: Visit<Credential & { folder: string; local: string; other: string; copy: string }>) {
  allow(/ 409 .*\/files\/upload/);
  await logIn(facts, page, `/files${query(facts.folder)}`);
  await button(page, "New folder").click();
  await confirm(page, { Name: "results" });
  await link(page, "results").click();
  await shows(page, "This folder is empty");

  await page.locator("[type=file]").setInputFiles(facts.other);
  await row(page, "data.bin", "5 B").waitFor();
  await page.locator("[type=file]").setInputFiles(facts.local);
  await shows(page, "is already there");
  await button(page, "Replace").click();
  await row(page, "data.bin", "9 MiB").waitFor();

  await field(page, "Select data.bin").check();
  await button(page, "Copy").click();
  await confirm(page, { "Name or path of the copy": "spare" });
  await field(page, "Select data.bin").check();
  await button(page, "Rename").click();
  await confirm(page, { "New name": "a b&c#d.bin" });
  await download(page, "a b&c#d.bin", facts.copy);
  await field(page, "Select spare").check();
  await button(page, "Delete").click();
  await confirm(page);
  await row(page, "spare").waitFor({ state: "detached" });
}

export async function editsAFile({
  page,
  logIn,
  facts,
  allow,
}: Visit<{ user: string; password: string; folder: string; path: string }>) {
  allow(/ 401 | 409 .*\/files\/text/);
  await logIn(facts, page, `/files${query(facts.folder)}`);
  await link(page, "notes.txt").click();
  async function add(text: string) {
    await field(page, "Contents").focus();
    await page.keyboard.press("Control+End");
    await page.keyboard.type(text);
    await shows(page, "Not saved");
    await page.keyboard.press("Control+s");
  }
  const saved = () => page.getByText("Not saved").waitFor({ state: "detached" });

  await add("two\n");
  await saved();
  const first = await readFile(facts.path, "utf8");
  await writeFile(facts.path, "written by a job meanwhile");
  await add("three\n");
  await shows(page, "The file has changed");
  const meanwhile = await readFile(facts.path, "utf8");
  await confirm(page);
  await saved();

  await page.context().clearCookies();
  await add("four\n");
  await field(page, "User name").fill(facts.user);
  await field(page, "Password").fill(facts.password);
  await page.keyboard.press("Enter");
  await button(page, "Save").click();
  await saved();
  return [first, meanwhile];
}

export async function typesInTheTerminal({
  page,
  logIn,
  facts,
}: Visit<Credential & { name: string }>) {
  await logIn(facts, page, "/terminal");
  const screen = page.locator(".xterm-rows");
  async function type(line: string) {
    await page.locator(".xterm textarea").focus();
    await page.keyboard.insertText(line);
    await page.keyboard.press("Enter");
  }
  await type(String.raw`kept=$((6 * 7)); printf '\e[38;2;250;150;50m%s\e[0m\n' "I am $(id -un)"`);
  const said = screen.getByText(`I am ${facts.name}`, { exact: true });
  await said.waitFor();
  // Both ways in which xterm.js styles itself have got past the policy.
  await page.waitForFunction(() =>
    [...document.querySelectorAll(".xterm-rows span")]
      .map((span) => getComputedStyle(span))
      .some(
        ({ color, fontFamily }) =>
          color === "rgb(250, 150, 50)" && fontFamily.includes("Plex Mono"),
      ),
  );

  await open(page, "Tokens");
  await shows(page, "Browser sessions");
  await open(page, "Terminal");
  await type("exit $kept");
  await shows(page, "exit status 42");
}

export async function keepsOthersOut({
  page,
  logIn,
  facts,
  allow,
}: Visit<Credential & { job: string; folder: string; file: string; secret: string }>) {
  allow(/ 403 /);
  await logIn(facts, page, `/files${query(facts.folder)}`);
  await shows(page, "You do not have access");
  await page.goto(`/files/view${query(facts.file)}`);
  await shows(page, "You do not have access");
  await page.goto(`/jobs/${facts.job}`);
  await shows(page, "not shown to other users");
  assert.ok(!(await page.content()).includes(facts.secret));

  const reads = [
    `jobs/${facts.job}/output`,
    `jobs/${facts.job}/script`,
    `files/download${query(facts.file)}`,
  ];
  return page.evaluate(
    (paths) => Promise.all(paths.map(async (path) => (await fetch(`/api/v1/${path}`)).status)),
    reads,
  );
}

export async function showsMarkupAsText({
  page,
  logIn,
  facts,
}: Visit<Credential & { job: string; folder: string; markup: string }>) {
  const { markup } = facts;
  async function check(...places: Locator[]) {
    for (const place of places) await shows(place, markup);
    assert.equal(await page.locator("img").count(), 0);
  }
  await logIn(facts);
  await check(page.getByRole("table"), page.locator("summary"));
  await page.goto(`/jobs/${facts.job}`);
  await check(page.locator("h1"), output(page), page.locator("dl"));
  await open(page, "History");
  await check(page.getByRole("table"));
  await open(page, "Tokens");
  await check(page.getByRole("table", { name: "Personal tokens" }));
  await page.goto(`/files${query(facts.folder)}`);
  await check(page.getByRole("table", { name: "Files" }));
  await link(page, markup).click();
  await check(page.locator("h1"));
  assert.equal(await field(page, "Contents").inputValue(), markup);
}

export async function restoresFiles({ page, logIn, facts }: Visit<Credential>) {
  await logIn(facts);
  await shows(page, /1 file .* in quarantine/);
  await link(page, "Restore").click();
  await field(page, "Select all").check();
  await button(page, "Restore").click();
  await confirm(page);
  await shows(page, "Nothing is in quarantine");

  await open(page, "Files");
  await page.getByRole("tab", { name: "scratch" }).click();
  await row(page, "old.dat").waitFor();
  return link(page, "Globus").getAttribute("href");
}

export async function recoversABackup({
  page,
  logIn,
  facts,
}: Visit<Credential & { folder: string }>) {
  await logIn(facts, page, `/files${query(facts.folder)}`);
  await link(page, "Restore").click();
  await button(page, "Restore").click();
  await button(row(page, "thesis.tex"), "Only this").click();
  await row(page, "junk").waitFor({ state: "detached" });
  await confirm(page);
}

export async function fitsAPhone({ newPage, logIn, facts }: Visit<Credential>) {
  const page = await newPage({ viewport: { width: 360, height: 720 }, colorScheme: "dark" });
  const theme = () => page.locator("html").getAttribute("data-theme");
  await page.goto("/");
  await field(page, "Password").waitFor();
  await logIn(facts, page);
  const landmarks = {
    Jobs: "Mine",
    Submit: "At once",
    "API reference": "/forecasts",
    Home: "Fair share",
  };
  for (const [name, text] of Object.entries(landmarks)) {
    await button(page, "Menu").press("Enter");
    await link(page.getByRole("navigation"), name).press("Enter");
    await page.getByText(text).first().waitFor({ state: "attached" });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, name);
  }
  assert.equal(await theme(), "dark");
  await button(page, "Menu").click();
  await button(page, "Use the light theme").click();
  await page.goto("/tokens");
  await shows(page, "Browser sessions");
  assert.equal(await theme(), "light");
}
