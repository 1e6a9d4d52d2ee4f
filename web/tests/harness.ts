// What a browser test is written with. A scenario is an exported function of a file in this folder:
//   export async function listsJobs({ page, logIn, facts }: Visit<{ token: string }>) { ... }
// pytest runs it with browser.run("FILE", "listsJobs", url, token=...), and gets what it returns.
// It fails if a page logs an error, breaks the content security policy, or reaches outside.
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, type Browser, type BrowserContextOptions, type Page } from "playwright-core";

export const PATIENCE_MS = 120_000;

export type Credential = { user: string; password: string } | { token: string };

export interface Visit<Facts = unknown> {
  /** Its addresses are relative to the portal's. */
  page: Page;
  facts: Facts;
  /** Through the form, or by the address with a token. It ends at `address`, by default home. */
  logIn: (credential: Credential, page?: Page, address?: string) => Promise<void>;
  /** A page with cookies of its own, as for a second user. */
  newPage: (options?: BrowserContextOptions) => Promise<Page>;
  /** Lets console errors that match pass, such as / 403 / where a refusal is under test. */
  allow: (pattern: RegExp) => void;
}

export interface Order {
  url: string;
  facts: unknown;
}

function findChromium(): string {
  for (const folder of (process.env.PATH ?? "").split(delimiter)) {
    try {
      accessSync(join(folder, "chromium"), constants.X_OK);
      return join(folder, "chromium");
    } catch {
      continue;
    }
  }
  throw new Error("chromium is not on PATH");
}

export const launch = () =>
  chromium.launch({
    executablePath: findChromium(),
    timeout: PATIENCE_MS,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });

const isLocal = (url: URL) =>
  !/^(http|ws)s?:$/.test(url.protocol) ||
  /^(127\.[\d.]+|\[::1\]|(.+\.)?localhost)$/.test(url.hostname);

async function logIn(credential: Credential, page: Page, address = "/") {
  if ("token" in credential) {
    await page.goto(`${address}#token=${credential.token}`);
  } else {
    await page.goto(address);
    await page.getByLabel("User name").fill(credential.user);
    await page.getByLabel("Password").fill(credential.password);
    await page.keyboard.press("Enter");
  }
  await page.getByLabel("Log out").waitFor({ state: "attached" });
}

export async function runScenario(
  browser: Browser,
  scenario: (visit: Visit) => Promise<unknown>,
  { url, facts }: Order,
): Promise<unknown> {
  const errors: string[] = [];
  // That is how a page learns that nobody is logged in.
  const allowed = [/ 401 .*\/api\/v1\/me$/];

  async function newPage(options: BrowserContextOptions = {}) {
    const context = await browser.newContext({
      baseURL: url,
      ignoreHTTPSErrors: true,
      reducedMotion: "reduce",
      ...options,
    });
    context.setDefaultTimeout(PATIENCE_MS);
    // Chromium logs each breach of the policy as an error.
    context.on("console", (message) => {
      if (message.type() === "error") errors.push(`${message.text()} ${message.location().url}`);
    });
    context.on("weberror", (error) => errors.push(`uncaught: ${error.error().stack}`));
    context.on("request", (request) => {
      if (!isLocal(new URL(request.url()))) errors.push(`a request went outside: ${request.url()}`);
    });
    return context.newPage();
  }

  const unexpected = () =>
    errors.filter((error) => !allowed.some((pattern) => pattern.test(error)));
  const page = await newPage();
  try {
    const result = await scenario({
      page,
      facts,
      newPage,
      logIn: (credential, on = page, address) => logIn(credential, on, address),
      allow: (pattern) => void allowed.push(pattern),
    });
    if (unexpected().length > 0) throw new Error("the browser reported errors");
    return result;
  } catch (error) {
    const pages = browser.contexts().flatMap((context) => context.pages());
    const read = (each: Page) => each.innerText("body", { timeout: 5000 }).catch(() => "");
    const shown = await Promise.all(
      pages.map(async (each) => `${each.url()} shows:\n${(await read(each)).slice(0, 2000)}`),
    );
    throw new Error([(error as Error).stack, ...unexpected(), ...shown].join("\n\n"));
  } finally {
    await Promise.all(browser.contexts().map((context) => context.close()));
  }
}
