// For bench/portal and bench/sweep.
import type { Visit } from "./harness";

/** Seconds from asking for everyone's jobs until their rows are drawn, with nothing cached. */
export async function timeJobList({
  page,
  logIn,
  newPage,
  facts,
}: Visit<{ token: string; runs?: number }>) {
  await logIn(facts, page, "/tokens");
  const storageState = await page.context().storageState();
  await page.close();
  const seconds: number[] = [];
  while (seconds.length < (facts.runs ?? 5)) {
    const fresh = await newPage({ storageState });
    await fresh.goto("/jobs?whose=all", { waitUntil: "commit" });
    const drawn = await fresh.waitForFunction(
      () => document.querySelector("tbody tr") && performance.now(),
    );
    seconds.push(Number(await drawn.jsonValue()) / 1000);
    await fresh.context().close();
  }
  return seconds;
}

/** Until a page shows the text that is wanted, with nothing cached and nothing still loading. */
export async function timePage({
  page,
  facts,
}: Visit<{ token: string; address: string; wanted: string }>) {
  const tools = await page.context().newCDPSession(page);
  await tools.send("Performance.enable", { timeDomain: "threadTicks" });
  await page.goto(`${facts.address}#token=${facts.token}`, { waitUntil: "commit" });
  const drawn = await page.waitForFunction(
    (wanted) =>
      !document.querySelector("main .loading") &&
      new RegExp(wanted).test(document.querySelector("main")?.innerText ?? "") &&
      performance.now(),
    facts.wanted,
    { timeout: 15_000, polling: 20 },
  );
  const { metrics } = await tools.send("Performance.getMetrics");
  return {
    text: await page.innerText("main"),
    wallMs: Number(await drawn.jsonValue()),
    cpuMs: (metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN) * 1000,
  };
}
