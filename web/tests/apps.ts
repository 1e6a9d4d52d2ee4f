// Interactive apps. The cluster and its users are set up by tests/system/test_apps_browser.py.
import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import type { Credential, Visit } from "./harness";

interface People {
  owner: Credential;
  other: { token: string };
}

/** Fills in the form, and gives the id of the job once the list says that it is ready. */
async function start(page: Page, title: string, values: Record<string, string> = {}) {
  await page.goto("/apps");
  await page.locator(".app-tile", { has: page.getByText(title, { exact: true }) }).click();
  for (const [label, value] of Object.entries(values)) await page.getByLabel(label).fill(value);
  const answer = page.waitForResponse((each) => each.request().method() === "POST");
  await page.getByRole("button", { name: `Start ${title}` }).click();
  const { id } = (await (await answer).json()) as { id: number };
  await row(page, id).getByText("Ready", { exact: true }).waitFor();
  return id;
}

const row = (page: Page, id: number) =>
  page.locator(".app-session", { has: page.getByRole("link", { name: `Job ${id}`, exact: true }) });

async function openTab(page: Page, id: number) {
  const opening = page.context().waitForEvent("page");
  await row(page, id).getByRole("link", { name: "Open" }).click();
  const tab = await opening;
  await tab.waitForURL(new RegExp(`/app/${id}/`));
  assert.notEqual(new URL(tab.url()).origin, new URL(page.url()).origin);
  return tab;
}

async function stop(page: Page, id: number) {
  await page.goto("/apps");
  await row(page, id).getByRole("button", { name: "Stop" }).click();
  await page.getByRole("button", { name: "Stop the session" }).click();
  await row(page, id).getByText("Stopped").waitFor();
}

async function keepsOut({ newPage, logIn, facts, allow }: Visit<People>, id: number, url?: string) {
  allow(/ 40[14] /);
  const page = await newPage();
  await logIn(facts.other, page);
  await page.goto(`/apps/sessions/${id}`);
  await page.getByText("is not an app of yours").waitFor();
  if (url) assert.equal((await page.goto(url))?.status(), 401);
  await page.close();
}

export async function runsCell(visit: Visit<People & { notebook: string }>) {
  const { page, logIn, facts, allow } = visit;
  // Jupyter's own pages miss some optional files, and complain when they are left while loading.
  allow(/^(?!a request went outside)/);
  await logIn(facts.owner);
  const id = await start(page, "Jupyter");
  const tab = await openTab(page, id);
  await tab.goto(new URL(`/app/${id}/notebooks/${facts.notebook}`, tab.url()).href);
  await tab.locator("#kernel_indicator_icon.kernel_idle_icon").waitFor();
  await tab.locator(".code_cell .CodeMirror").first().click();
  await tab.keyboard.insertText("import os; print(6 * 7, 'in job', os.environ['SLURM_JOB_ID'])");
  await tab.keyboard.press("Shift+Enter");
  await tab.locator(".output_stdout", { hasText: `42 in job ${id}` }).waitFor();
  await keepsOut(visit, id, tab.url());
  return id;
}

/** Waits until the desktop has the colour at a point, given in fractions of its size. */
const showsColour = (page: Page, point: [number, number], colour: [number, number, number]) =>
  page.waitForFunction(
    ([[x, y], wanted]) => {
      const canvas = document.querySelector<HTMLCanvasElement>(".app-screen canvas");
      if (!canvas?.width) return false;
      const pixel = canvas
        .getContext("2d")
        ?.getImageData(x * canvas.width, y * canvas.height, 1, 1).data;
      // The picture may come as JPEG.
      return pixel?.[3] === 255 && wanted.every((part, i) => Math.abs(part - (pixel[i] ?? 0)) < 12);
    },
    [point, colour] as const,
    { polling: 200 },
  );

export async function typesOnDesktop(visit: Visit<People>) {
  const { page, logIn, facts } = visit;
  const hasLoadedVnc = () =>
    page.evaluate(async () => {
      const scripts = performance
        .getEntriesByType("resource")
        .filter(({ name }) => name.endsWith(".js"));
      const texts = await Promise.all(scripts.map(async ({ name }) => (await fetch(name)).text()));
      return texts.some((text) => text.includes("ProtocolVersion"));
    });
  await logIn(facts.owner);
  const id = await start(page, "Desktop");
  assert(!(await hasLoadedVnc()));
  await row(page, id).getByRole("link", { name: "Open" }).click();
  // xterm is white, and covers this point at any size of the screen.
  await showsColour(page, [0.2, 0.2], [255, 255, 255]);
  const canvas = page.locator(".app-screen canvas");
  const box = await canvas.boundingBox();
  assert(box);
  await canvas.click({ position: { x: box.width * 0.2, y: box.height * 0.2 } });
  // noVNC releases a key with no code at once, so X cannot repeat it however slow the machine is.
  await canvas.evaluate((it, line) => {
    for (const key of [...line, "Enter"]) it.dispatchEvent(new KeyboardEvent("keydown", { key }));
  }, "echo $DISPLAY > typed; printf '\\e]11;#c02060\\a'");
  await showsColour(page, [0.2, 0.2], [0xc0, 0x20, 0x60]);
  assert(await hasLoadedVnc());
  await keepsOut(visit, id);
  return id;
}

export async function keepsAppFromPortal({ page, logIn, facts, allow }: Visit<People>) {
  allow(/CORS| 40[139] |ERR_FAILED|ERR_BLOCKED_BY_RESPONSE|WebSocket connection/);
  await logIn(facts.owner);
  const note = "<img src=x> $(id)";
  const id = await start(page, "<b>Mock</b>", { Note: note });
  const tab = await openTab(page, id);
  await tab.getByText("Mock app").waitFor();
  const portal = new URL(page.url()).origin;
  const [session] = (await page.context().cookies()).filter(({ name }) => name.includes("session"));
  assert(session);

  const told = await tab.evaluate(async (name) => {
    await fetch(`echo?${new URLSearchParams({ "Set-Cookie": `${name}=planted; Path=/` })}`);
    await fetch(`echo?${new URLSearchParams({ "Clear-Site-Data": '"cookies"' })}`);
    return { cookies: document.cookie, echo: await (await fetch("echo")).text() };
  }, session.name);
  assert.equal(told.cookies, "");
  assert(!told.echo.includes(session.value) && !/drover_(session|app)/.test(told.echo));
  assert.equal(JSON.parse(told.echo).environment.APP_NOTE, note);

  const outcomes = await tab.evaluate(
    async ([api, job]) => {
      const credentials = "include";
      const reading = fetch(`${api}/me`, { credentials }).then(
        () => "read",
        () => "refused",
      );
      const blind = { method: "POST", mode: "no-cors", credentials } as const;
      await fetch(`${api}/jobs/${job}/cancel`, blind).catch(() => null);
      const socket = new WebSocket(`${api.replace("http", "ws")}/terminal`);
      const opening = new Promise((resolve) => {
        socket.onopen = () => resolve("opened");
        socket.onerror = () => resolve("refused");
      });
      return [await reading, await opening];
    },
    [`${portal}/api/v1`, id] as const,
  );
  assert.deepEqual(outcomes, ["refused", "refused"]);
  await page.bringToFront();
  await page.reload();
  await row(page, id).getByText("Ready", { exact: true }).waitFor();
  await stop(page, id);

  // Logging out cuts whatever the page is fetching.
  allow(/net::ERR_.*\/api\/v1\//);
  await page.getByLabel("Log out").click();
  await page.waitForURL(/logged-out/);
  const isShutOut = () => tab.evaluate(async () => (await fetch("echo")).status === 401);
  while (!(await isShutOut())) await tab.waitForTimeout(100);

  // With the real cookie gone, the app's script can plant another user's under its name.
  await tab.evaluate((cookie) => {
    document.cookie = cookie;
  }, `${session.name}=${facts.other.token}; Path=/`);
  assert((await page.request.get("/api/v1/me")).ok());
  await page.goto("/");
  await page.getByRole("button", { name: "Log in", exact: true }).waitFor();
}
